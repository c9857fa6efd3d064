"""The policies `quick` (P2 eq. 9 and 10) and `counterfactual` (eq. 15 to 18)."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.events import START
from histree.engine.evidence.position import Position
from histree.engine.explore.policy import Policy
from histree.engine.explore.uniform import RandomPolicy
from histree.engine.learners.paper.base import NEVER
from histree.engine.learners.paper.gains import Gains
from histree.engine.learners.paper.observed import ObservedTree
from histree.engine.learners.paper.prospects import Prospects
from histree.engine.saving.fields import Fields, Saved
from histree.engine.store import ROOT
from histree.engine.vectors import floats

FLOOR: Final = 0.5  # of the probability. With less, eq. 18 starves the actions whose responses are uncertain


@final
class PaperPolicy(Policy):
    def __init__(self, observed: ObservedTree, chance: Chance, looks_ahead: bool, budget: i64) -> None:
        self._observed = observed
        self._chance = chance
        self._random = RandomPolicy(chance)
        self._looks_ahead = looks_ahead
        self._budget = budget
        self._prunings = observed.prunings
        gains = Gains(observed, budget // 16)
        self._gains = gains
        self.prospects = Prospects(observed, gains, budget)

    def choose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        # The papers have no resets, so these come as they do under `random`.
        if may_reset and self._random.choose(position, allowed, True) == START:
            return START
        probabilities = self.probabilities(position, allowed)
        left = self._chance.uniform()
        choice = allowed[0]
        for index in range(len(allowed)):
            if left >= 0.0 and probabilities[index] > 0.0:
                choice = allowed[index]
            left -= probabilities[index]
        return choice

    def probabilities(self, position: Position, allowed: vec[i64]) -> vec[float]:
        """Untried actions come first. After that, a floor gives most to the actions that were tried least."""
        store = self._observed.store
        untried, floor = floats(len(allowed)), floats(len(allowed))
        for index in range(len(allowed)):
            node = store.child(ROOT, allowed[index])
            if node < 0:
                untried[index] = 1.0
            else:
                floor[index] = 1.0 / store.totals[node]
        if _sum(untried) > 0.0:
            return _normalised(untried)
        floor, weights = _normalised(floor), _normalised(self.weights(position, allowed))
        for index in range(len(allowed)):
            weights[index] = FLOOR * floor[index] + (1.0 - FLOOR) * weights[index]
        return weights

    def weights(self, position: Position, actions: vec[i64]) -> vec[float]:
        """n / t for each action's state, or p_f of eq. 18. All may be 0."""
        self._follow_pruning()
        weights = floats(len(actions))
        if self._looks_ahead:
            self.prospects.advance()
            logarithms = self.prospects.reachable(position, actions)
            highest = NEVER
            for logarithm in logarithms:
                highest = max(highest, logarithm)
            if highest <= NEVER:
                return weights
            for index in range(len(actions)):
                weights[index] = math.exp(max(logarithms[index] - highest, -800.0))
            return _normalised(weights)
        for index in range(len(actions)):
            state = self._observed.descend(position, actions[index])
            if state >= 0:
                times, bits = self._gains.of(state)
                weights[index] = float(bits) / float(max(times, 1))
        return weights

    def _follow_pruning(self) -> None:
        if self._prunings != self._observed.prunings:
            self._prunings = self._observed.prunings
            self._gains = Gains(self._observed, self._budget // 16)
            self.prospects = Prospects(self._observed, self._gains, self._budget)

    def dump(self) -> Fields:
        self._follow_pruning()
        return {"gains": self._gains.dump(), "prospects": self.prospects.dump()}

    def restore(self, saved: Saved) -> None:
        self._gains.restore(saved.part("gains"))
        self.prospects.restore(saved.part("prospects"))


def _sum(weights: vec[float]) -> float:
    total = 0.0
    for weight in weights:
        total += weight
    return total


def _normalised(weights: vec[float]) -> vec[float]:
    """Eq. 3, in place. It is even where all weights are 0."""
    total = _sum(weights)
    for index in range(len(weights)):
        weights[index] = weights[index] / total if total > 0.0 else 1.0 / float(len(weights))
    return weights
