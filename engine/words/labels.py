"""Labels, the user's own names for actions and responses, and the marks that are no label."""

# Not compiled: enums and checks of Python's own types gain nothing from it.

from __future__ import annotations

import math
import reprlib
from enum import Enum
from typing import Final, TypeAlias

from histree.engine.errors import InputError

Label: TypeAlias = "str | int | float | bool | bytes | tuple[Label, ...] | None"

MAX_NESTING: Final = 32


class Mark(Enum):
    """Stands where a label could, and equals none, so that no name is reserved."""

    RESET = "RESET"
    NOTHING = "NOTHING"
    UNSEEN = "UNSEEN"
    ANY = "ANY"
    NOISE = "NOISE"

    def __repr__(self) -> str:
        return f"histree.{self.name}"

    def __str__(self) -> str:
        return self.name


RESET: Final = Mark.RESET  # the action that starts an episode
NOTHING: Final = Mark.NOTHING  # the first response of an episode that had none
UNSEEN: Final = Mark.UNSEEN  # every response that an open alphabet has not met
ANY: Final = Mark.ANY  # an action that a context does not depend on
NOISE: Final = Mark.NOISE  # any value of a field that tells nothing


def to_label(value: object, nesting: int = 0) -> Label:
    """The plain label for a value: numpy scalars become Python's, and arrays and lists become tuples."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
            raise InputError(f"{quoted(value)} cannot be a label: it is not valid Unicode. Use bytes.")
        return str.__str__(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise InputError("An integer of over 64 bits cannot be a label. Use a string.")
        return int(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InputError(f"{value} cannot be a label: a float must be finite. Use None for a missing value.")
        return float(value)
    if value is RESET:
        raise InputError("histree.RESET cannot be a label. After a reset, call start() in place of observe().")
    if nesting >= MAX_NESTING:
        raise InputError(f"A label may be nested {MAX_NESTING} deep at most.")
    if isinstance(value, tuple | list):
        return tuple([to_label(part, nesting + 1) for part in value])
    if hasattr(value, "tolist"):
        return to_label(value.tolist(), nesting + 1)
    raise InputError(
        f"{quoted(value)} cannot be a label. A label is a string, an integer, a finite float, a boolean, bytes, "
        "None, or a tuple of labels."
    )


def quoted(value: object) -> str:
    """A value as an error message shows it: short, and with no control characters."""
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 80
    return brief.repr(value)
