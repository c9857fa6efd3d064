"""Prior concentrations that are learned from the data that they predict."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.vectors import floats

TELLING_TRIES: Final = 24.0  # a context's later tries say little about the concentrations
_POINTS: Final = 16
_WEAKEST: Final = 5e-4
_RATIO: Final = 2.5
_SPREAD: Final = 18.0  # twice the variance of the prior on a concentration's logarithm
_LEAST_WEIGHT: Final = 1e-9  # so that a concentration can still follow a world that changes


def kind_of(level: i64, distinct: i64) -> i64:
    """Contexts of one kind share their concentrations. One that has only seen one response may well be certain."""
    return 2 * level + (1 if distinct > 1 else 0)


@final
class Concentrations:
    """Each concentration is the mean of its posterior over a geometric grid. The mean is taken of s / (s + 4), which is
    about the share of a prediction that the prior gets, so that one large point does not swamp it.
    """

    def __init__(self, length: i64, typical: float) -> None:
        self.values = floats(length, typical)
        self._grid = vec[float]([_WEAKEST * math.pow(_RATIO, float(point)) for point in range(_POINTS)])
        prior = [
            math.exp(-(math.log(concentration / typical) ** 2) / _SPREAD) + _LEAST_WEIGHT
            for concentration in self._grid
        ]
        total = sum(prior)
        self._weights = vec[float]([prior[index % _POINTS] / total for index in range(length * _POINTS)])

    def learn(self, index: i64, hits: float, total: float, base: float, blame: float) -> None:
        """An event had the estimate (hits + s * base) / (total + s), which made up the share `blame` of a mixture."""
        concentration = self.values[index]
        scale = blame * (total + concentration) / (hits + concentration * base)
        first = index * _POINTS
        mass = 0.0
        for point in range(_POINTS):
            concentration = self._grid[point]
            weight = self._weights[first + point] * (
                1.0 - blame + scale * (hits + concentration * base) / (total + concentration)
            )
            self._weights[first + point] = weight
            mass += weight
        share = 0.0
        for point in range(_POINTS):
            weight = self._weights[first + point] / mass
            self._weights[first + point] = max(weight, _LEAST_WEIGHT)
            share += weight * self._grid[point] / (self._grid[point] + 4.0)
        self.values[index] = 4.0 * share / (1.0 - share)

    def dump(self) -> Fields:
        return {"values": packed(self.values), "weights": packed(self._weights)}

    def restore(self, saved: Saved) -> None:
        self.values = saved.floats("values", len(self.values), _WEAKEST / 2, 1e4)
        self._weights = saved.floats("weights", len(self._weights), _LEAST_WEIGHT / 100, 2.0)
