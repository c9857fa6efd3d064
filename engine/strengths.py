"""Prior strengths that are learned from the data that they predict."""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64

from histree.engine.saving import Fields, Saved, packed
from histree.engine.tune import T
from histree.engine.vectors import floats

_WEAKEST: Final = 1e-4
_STRONGEST: Final = 1e4
_MOST_CERTAIN: Final = 1e3  # so that a strength can still follow a world that changes


@final
class Strengths:
    """Each takes Newton steps in its logarithm, with the squared slopes so far as the curvature."""

    def __init__(self, length: i64, initial: float) -> None:
        self.values = floats(length, initial)
        self._curvatures = floats(length, T.curv)

    def climb(self, index: i64, slope: float) -> None:
        """`slope` is that of an event's log-probability, against the logarithm of this strength."""
        curvature = min(self._curvatures[index] + slope * slope, _MOST_CERTAIN)
        self._curvatures[index] = curvature
        value = self.values[index] * math.exp(T.rate * slope / curvature)
        self.values[index] = max(_WEAKEST, min(value, _STRONGEST))

    def dump(self) -> Fields:
        return {"values": packed(self.values), "curvatures": packed(self._curvatures)}

    def restore(self, saved: Saved) -> None:
        self.values = saved.floats("values", len(self.values), _WEAKEST, _STRONGEST)
        self._curvatures = saved.floats("curvatures", len(self.values), 0.01, _MOST_CERTAIN)
