"""Users' labels as the identifiers of other tools' languages."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from histree.report.labels import label_text, shortened


def remark(label: object, name: str) -> str:
    """The label, as one line of ASCII for a comment. Empty if its identifier says it all."""
    text = shortened(label_text(label), 200).encode("ascii", "backslashreplace").decode()
    return "" if text == name else text


def identifiers(labels: Iterable[Any], prefix: str, keywords: str) -> dict[Any, str]:
    """A label that is a free identifier stands as it is. The others come as close as they can."""
    taken = set(keywords.split())
    names = {
        label: label for label in labels if isinstance(label, str) and re.fullmatch(r"[A-Za-z]\w*", label, re.ASCII)
    }
    names = {label: name for label, name in names.items() if name not in taken}
    used = taken | set(names)
    for number, label in enumerate(labels, 1):
        if label not in names:
            name = "_".join(re.findall("[A-Za-z0-9]+", str(label)))[:60]
            name = name if name[:1].isalpha() and name not in taken else f"{prefix}_{name}"
            while name in used:
                name += f"_{number}"
            used.add(name)
            names[label] = name
    return {label: names[label] for label in labels}
