"""How a label looks in a text file, which keeps no types."""

from __future__ import annotations

import re

from histree.engine.labels import Label

_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")
_WORDS = {"true": "True", "false": "False", "null": "None"}
_PUNCTUATION = re.compile(r"""[\s'"]|,(?=\s*[)\]])""")


def spelling(label: Label) -> str:
    """One text for a label and for the strings that people write for it: 1 and "1.0", (1, 2) and "[1,2]"."""
    text = str(label)
    if text.startswith(("(", "[")):
        return _PUNCTUATION.sub("", text).replace("[", "(").replace("]", ")")
    if whole := _WHOLE_FLOAT.fullmatch(text):
        return whole[1]
    return _WORDS.get(text.lower(), text)
