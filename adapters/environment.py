"""What an in-memory environment looks like."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Step:
    """A response with news about the episode. `reset` may return one too."""

    response: Any
    done: bool = False
    allowed: Sequence[Any] | None = None  # the actions that may come next; None is all


class Environment(Protocol):
    """A black box.

    It may also have `responses` (a closed alphabet), `action_codes`, `response_codes`, `name`, `close()`, and
    `reset(seed)`, which makes it resettable. `reset` returns the first response or a `Step`, or None for no response.
    Only the first reset carries a seed.
    """

    @property
    def actions(self) -> Sequence[Any]: ...

    def step(self, action: Any, /) -> Any:
        """Take an action, and return the response or a `Step`."""
