"""Two trees side by side: one that looks at past actions, and one that does not."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.alphabets import Alphabets
from histree.engine.code_length import log2
from histree.engine.position import Position
from histree.engine.saving import Fields, Saved, require
from histree.engine.trail import Trail
from histree.engine.tree.growth import Growth
from histree.engine.tree.weighting import WeightedTree

_HOPELESS: Final = 2.0**-200
_CERTAIN: Final = 2.0**60


@final
class Forest:
    """Where past actions do not matter, branching on them spreads the data thin, and the `blind` tree learns faster.

    The `full` tree can learn whatever the blind one can, so the blind one is dropped once it is far behind.
    With a single action they are the same, and only the blind one is kept.
    """

    def __init__(self, alphabets: Alphabets, trail: Trail, depth: i64, one_action: bool, budget: i64) -> None:
        self._alphabets = alphabets
        self._blind: Growth | None = Growth(
            WeightedTree(alphabets, depth, 2), trail, budget // (1 if one_action else 3)
        )
        self._full = None if one_action else Growth(WeightedTree(alphabets, depth, 1), trail, 2 * budget // 3)
        self._odds = 1.0  # of the blind tree against the full one

    def observe(self, position: Position, action: i64, response: i64) -> float:
        """Learn from a step, and return the probability that it had."""
        blind, full = self._blind, self._full
        if blind is None or full is None:
            return self._best().observe(position, action, response)
        by_blind = self._odds * blind.observe(position, action, response)
        by_full = full.observe(position, action, response)
        probability = (by_blind + by_full) / (self._odds + 1.0)
        self._odds = min(by_blind / by_full, _CERTAIN)
        if self._odds < _HOPELESS:
            self._blind = None
        return probability

    def _best(self) -> Growth:
        best = self._blind if self._full is None or (self._blind is not None and self._odds >= 1.0) else self._full
        assert best is not None
        return best

    def best_tree(self) -> WeightedTree:
        return self._best().tree

    def weighted_copies(self, alphabets: Alphabets) -> list[tuple[float, WeightedTree]]:
        """The trees that have any weight, with the best first."""
        copies = [(1.0, self.best_tree().copy(alphabets))]
        if self._blind is not None and self._full is not None and 1e-9 < self._odds < 1e9:
            other, odds = (self._full, self._odds) if self._odds >= 1.0 else (self._blind, 1.0 / self._odds)
            return [(odds / (odds + 1.0), copies[0][1]), (1.0 / (odds + 1.0), other.tree.copy(alphabets))]
        return copies

    def dump(self) -> Fields:
        return {
            "blind": None if self._blind is None else self._blind.dump(),
            "full": None if self._full is None else self._full.dump(),
            "odds": self._odds,
        }

    def restore(self, saved: Saved) -> None:
        self._odds = saved.number("odds", 0.0, _CERTAIN)
        if self._full is not None:
            self._full.restore(saved.part("full"))
        if self._blind is not None and (self._full is None or saved.has("blind")):
            self._blind.restore(saved.part("blind"))
        else:
            self._blind = None
