"""The format of our own log: a rectangular CSV with one line to a row, whose cells keep their labels' types."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any, Final

from histree.engine.words.labels import NOTHING, Label, Mark, to_label

MARK: Final = "histree_log_"
COLUMNS: Final = ("episode", "worker", "action", "response", "event", MARK + "v1")

# The events. A run's settings stand in the last column, and go on in `more` rows where one cell is too short.
RUN: Final = "run"
MORE: Final = "more"
START: Final = "start"
STEP: Final = "step"
SETTINGS_PREFIX: Final = "json:"

# What the last column may say of a start or a step. A reader passes over anything else there.
CUT_NOTE: Final = "cut"  # the learner chose this reset: the last episode did not end by itself
ALLOWED_PREFIX: Final = "allowed:"  # before the actions that this one was chosen from, as JSON

# Starting with a letter, a bare cell is no formula or number. It has nothing that any CSV dialect splits on.
_BARE: Final = re.compile(r"[^\W\d_][\w .:/()+|=<>-]*(?<! )")
_WHOLE_END: Final = re.compile(rf"\W({STEP}|{START})\W+({CUT_NOTE}|{ALLOWED_PREFIX}.*\])?[\s\"]*$")
_KEYWORDS: Final = frozenset({"true", "false", "null", "none", "nan", "na", "n/a", "inf", "infinity"})


def to_cell(label: Label | Mark) -> str:
    """A plain word as it is, NOTHING as an empty cell, and any other label as JSON."""
    if label is NOTHING:
        return ""
    return label if isinstance(label, str) and _is_bare(label) else to_json(label)


def from_cell(cell: str) -> Label:
    return cell if _is_bare(cell) else to_label(from_json(cell))


def to_mask(allowed: Iterable[Label]) -> str:
    return ALLOWED_PREFIX + to_json(list(allowed))


def from_mask(cell: str) -> list[Label]:
    allowed = from_json(cell.removeprefix(ALLOWED_PREFIX))
    if not isinstance(allowed, list) or not allowed:
        raise ValueError(cell)
    return [to_label(action) for action in allowed]


def is_finished(row: str) -> bool:
    """Whether a last row that has no line end is whole all the same."""
    return _WHOLE_END.search(row) is not None and row.count('"') % 2 == 0


def to_json(value: object) -> str:
    text = json.dumps(value, separators=(",", ":"), default=lambda data: {"bytes": data.hex()})
    # Where a spreadsheet splits rows at semicolons, what follows one would start a cell.
    return text.replace(";", "\\u003b")


def from_json(text: str) -> Any:
    return json.loads(text, object_hook=lambda data: bytes.fromhex(data["bytes"]) if set(data) == {"bytes"} else data)


def _is_bare(text: str) -> bool:
    return _BARE.fullmatch(text) is not None and text.lower() not in _KEYWORDS
