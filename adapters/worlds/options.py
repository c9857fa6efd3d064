"""How to open a world."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class WorldOptions:
    """The options of `histree.world`."""

    bins: int | Sequence[int] | None = None
    mapping: Callable[[Any], Any] | str | None = None
    reward: bool = False
    actions: Sequence[Any] | None = None
