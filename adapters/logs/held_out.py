"""What a model keeps, in its note, of how it did on episodes that it never learned from."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Final

from histree.engine.errors import InputError

KEPT_SCORES: Final = 10_000


@dataclass(frozen=True)
class Holdout:
    episodes: int
    steps: int
    bits_per_step: float
    accuracy: float  # the share of steps whose response was the model's likeliest
    learned: int = field(repr=False)  # the model's steps at the time
    worst: list[float] = field(repr=False)  # the episodes' worst steps, greatest first; only so many are kept

    def added_to(self, note: str) -> str:
        """A caller's own note is left as it is."""
        try:
            return json.dumps(json.loads(note or "{}") | {"holdout": asdict(self)})
        except (ValueError, TypeError):
            return note

    @staticmethod
    def in_note(note: str, steps: int) -> Holdout | None:
        """None too if the model has learned more since."""
        try:
            found = Holdout(**json.loads(note)["holdout"])
            is_sound = all(map(math.isfinite, (found.episodes, *found.worst)))
        except (ValueError, TypeError, KeyError, RecursionError):
            return None
        return found if is_sound and found.learned == steps else None


def threshold(worst: list[float], episodes: int, rate: float) -> float:
    """The bits that a further episode like these passes with at most this probability: a split conformal bound.

    `worst` is the greatest scores of so many episodes, in falling order.
    """
    rank = math.floor(rate * (episodes + 1) + 1e-9)
    if rank < 1 or not worst:
        raise InputError(
            f"A rate of {rate:g} needs {math.ceil(1 / rate) - 1:,} held-out episodes or more, and the count is "
            f"{episodes:,}. Choose a higher rate, or give more episodes."
        )
    if len(worst) < min(rank, episodes):
        raise InputError(
            f"The model keeps its held-out scores up to a rate of {len(worst) / episodes:.2g}. Use --normal."
        )
    return worst[min(rank, episodes) - 1]
