"""The policy `random`."""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.events import START
from histree.engine.evidence.position import Position
from histree.engine.explore.policy import Policy


@final
class RandomPolicy(Policy):
    """Each allowed action equally often. A reset grows rarer as an episode ages, so that all lengths occur."""

    def __init__(self, chance: Chance) -> None:
        self._chance = chance

    def choose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        if may_reset and self._chance.below(position.age + 4 * len(allowed)) == 0:
            return START
        return allowed[self._chance.below(len(allowed))]
