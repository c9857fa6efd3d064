"""Two trees side by side: one that looks at past actions, and one that does not."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.evidence.position import Position
from histree.engine.evidence.window import Window
from histree.engine.learners.tree.growth import Growth
from histree.engine.learners.tree.neighbours import Neighbours
from histree.engine.learners.tree.weighting import WeightedTree
from histree.engine.saving.fields import Fields, Saved
from histree.engine.vectors import floats
from histree.engine.words.alphabets import Alphabets

_HOPELESS: Final = 2.0**-200
_CERTAIN: Final = 2.0**60


@final
class Forest:
    """Where past actions do not matter, branching on them spreads the data thin, and the `blind` tree learns faster.

    The `full` tree can learn whatever the blind one can, so the blind one is dropped once it is far behind.
    With a single action they are the same, and only the blind one is planted.
    """

    def __init__(self, alphabets: Alphabets, window: Window, depth: i64, one_action: bool, budget: i64) -> None:
        self.bits = 0.0  # of the latest step
        self._alphabets = alphabets
        self._window = window
        self._depth = depth
        self._budget = budget
        self._blind: Growth | None = Growth(WeightedTree(alphabets, depth, 2), window, budget)
        self._full: Growth | None = None
        self._neighbours = Neighbours(alphabets, budget // 8)
        self._odds = 1.0  # of the blind tree against the full one
        if not one_action:
            self._plant_full()

    def _plant_full(self) -> None:
        self._full = Growth(WeightedTree(self._alphabets, self._depth, 1), self._window, self._budget // 2)
        if self._blind is not None:
            self._blind.budget = self._budget // 2

    def observe(self, position: Position, action: i64, response: i64) -> float:
        """Learn from a step, and return the probability that it had."""
        prior = self._neighbours.prior(position, response)
        if self._depth > 0 and self._full is not None:
            self._neighbours.observe(position, action, response)
        blind, full = self._blind, self._full
        if blind is None or full is None:
            only = self._best()
            probability = only.observe(position, action, response, prior)
            self.bits = only.bits
            if full is None and self._alphabets.actions > 1:  # it was resumed on a world with more actions
                self._plant_full()
                self._odds = _CERTAIN
            return probability
        by_blind = self._odds * blind.observe(position, action, response, prior)
        by_full = full.observe(position, action, response, prior)
        probability = (by_blind + by_full) / (self._odds + 1.0)
        self.bits = -log2(probability)
        self._odds = min(by_blind / by_full, _CERTAIN)
        if self._odds < _HOPELESS:
            self._blind = None
        return probability

    def forecast(self, position: Position, action: i64, responses: vec[i64]) -> vec[float]:
        priors = vec[float]([self._neighbours.prior(position, response) for response in responses])
        law = floats(len(responses))
        blind_share = 1.0 if self._full is None else 0.0 if self._blind is None else self._odds / (self._odds + 1.0)
        for growth, share in (self._blind, blind_share), (self._full, 1.0 - blind_share):
            if growth is not None and share > 1e-15:
                growth.tree.descend(position, action)
                for index in range(len(responses)):
                    law[index] += share * growth.tree.probability(responses[index], priors[index])
        return law

    def _best(self) -> Growth:
        best = self._blind if self._full is None or (self._blind is not None and self._odds >= 1.0) else self._full
        assert best is not None
        return best

    def best_tree(self) -> WeightedTree:
        return self._best().tree

    def frozen(self, alphabets: Alphabets) -> Forest:
        """A copy that can forecast, but not learn."""
        twin = Forest(alphabets, Window(8), self._depth, self._full is None, 0)
        twin._odds = self._odds
        twin._neighbours.restore(Saved(self._neighbours.dump()))
        if self._blind is None:
            twin._blind = None
        for ours, theirs in (self._blind, twin._blind), (self._full, twin._full):
            if ours is not None and theirs is not None:
                theirs.tree.restore(Saved(ours.tree.dump()))
        return twin

    def dump(self) -> Fields:
        return {
            "blind": None if self._blind is None else self._blind.dump(),
            "full": None if self._full is None else self._full.dump(),
            "neighbours": self._neighbours.dump(),
            "odds": self._odds,
        }

    def restore(self, saved: Saved) -> None:
        self._odds = saved.number("odds", 0.0, _CERTAIN)
        self._neighbours.restore(saved.part("neighbours"))
        if self._full is None and saved.has("full"):
            self._plant_full()
        if self._full is not None:
            self._full.restore(saved.part("full"))
        if self._blind is not None and (self._full is None or saved.has("blind")):
            self._blind.restore(saved.part("blind"))
        else:
            self._blind = None
