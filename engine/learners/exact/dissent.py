"""Whether the answers that were outvoted are rare slips, or show that the system is not deterministic."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.ints import LARGEST, NONE, Ints

_RARE: Final = 0.03  # the share of steps that may be slips
_CROWDING: Final = 3.0  # how many times the others' share of slips one edge may have
_CONVINCING: Final = 16.0  # bits


@final
class Dissent:
    """Slips are rare and fall anywhere. Chance is either common, or tied to certain edges."""

    def __init__(self) -> None:
        self.steps: i64 = 0
        self.slips: i64 = 0
        self.is_chance = False
        self._uses = Ints()  # for each edge
        self._slips = Ints()

    def count(self, edge: i64) -> None:
        """A step, whose edge may be NONE."""
        self.steps += 1
        if edge != NONE:
            self._uses.cover(edge + 1, 0)
            self._uses[edge] = min(self._uses[edge] + 1, LARGEST)

    def object(self, edge: i64) -> None:
        """The step that was counted last got another answer than the same actions had before."""
        self.slips += 1
        self.is_chance = self.is_chance or _exceeds(self.slips, self.steps, _RARE)
        if edge != NONE:
            self._slips.cover(edge + 1, 0)
            self._uses.cover(edge + 1, 0)  # the step was not counted on it, if its state was not known then
            self._slips[edge] += 1
            slips, uses = self._slips[edge], max(self._uses[edge], self._slips[edge])
            elsewhere = float(self.slips - slips + 2) / float(self.steps - uses + 2)
            self.is_chance = self.is_chance or _exceeds(slips, uses, _CROWDING * elsewhere)

    def is_rare(self) -> bool:
        return float(self.slips) <= _RARE * float(self.steps)

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self._uses, self._slips])
        self.steps, self.slips = carrier.integer(self.steps), carrier.integer(self.slips)
        self.is_chance = carrier.flag(self.is_chance)


def _exceeds(hits: i64, tries: i64, rate: float) -> bool:
    """Whether the likelihood ratio is convincing that their rate is higher than this."""
    share = float(hits) / float(tries + 1)
    if share <= rate or share >= 1.0:
        return False
    bits = float(hits) * log2(share / rate) + float(tries - hits) * log2((1.0 - share) / (1.0 - rate))
    return bits > _CONVINCING
