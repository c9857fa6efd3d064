"""What each field of the response depends on, as plain data in the user's labels."""

# Not compiled: dataclasses gain nothing from it.

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from histree.engine.words.labels import NOTHING


@dataclass(frozen=True, slots=True)
class Parent:
    field: tuple[int, ...] | None  # None for the action
    lag: int  # in steps; 0 is the step that is predicted


@dataclass(frozen=True, slots=True)
class Cause:
    """A field is named by the indexes that lead to it: () is a response that is no tuple, and (1,) is response[1]."""

    field: tuple[int, ...]
    parents: tuple[Parent, ...]
    # For each combination of the parents' values, how often the field had each value, the most frequent first.
    # NOTHING stands for what lies before the episode's start, and for a field that a response lacks.
    counts: dict[tuple[Any, ...], dict[Any, int]]

    @property
    def steps(self) -> int:
        return sum(sum(row.values()) for row in self.counts.values())

    @property
    def hits(self) -> int:
        """The steps at which the field had the value that is usual for its parents."""
        return sum(max(row.values()) for row in self.counts.values())

    @property
    def is_copy(self) -> bool:
        """Whether that value is the value of its only parent, wherever there is one."""
        return len(self.parents) == 1 and all(
            given is NOTHING or given == next(iter(row)) for (given,), row in self.counts.items()
        )
