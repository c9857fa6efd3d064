"""The expected reachable utility of P2 eq. 16 to 18, in logarithms.

One step changes a probability that nearly every term depends on, so exact sums take time in proportion to the tree.
Instead a sweep goes round the contexts, a bounded slice for each step, and the last whole sweep's sums are used.
"""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.position import Position
from histree.engine.learners.paper.base import EMPTY, NEVER, Base
from histree.engine.learners.paper.gains import Gains
from histree.engine.learners.paper.observed import ObservedTree
from histree.engine.saving.fields import HUGE, Fields, Saved, packed, require
from histree.engine.store import ROOT
from histree.engine.vectors import floats, integers

_TERMS_PER_STEP: Final = 64  # more for a deep tree, so that the sweep outruns its growth
_PREFIX_BYTES: Final = 64  # with its share of the arrays for each context


def log_sum(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high if low <= NEVER or high - low > 36.0 else high + math.log(1.0 + math.exp(low - high))


@final
class Prospects:
    def __init__(self, observed: ObservedTree, gains: Gains, budget: i64) -> None:
        self.base = Base(observed)
        self._observed = observed
        self._gains = gains
        self._room = budget // _PREFIX_BYTES
        self._sums = vec[float]()  # for each fork g y, the terms of eq. 18 with that g and y
        self._partial = floats(1, NEVER)  # the same, of the sweep under way
        self._chances = floats(1, NEVER)  # for each g, the factor of its last response; above 0 until a sweep needs it
        self._utilities = floats(1, NEVER)  # for each context
        self._next: i64 = 1  # the context that the sweep has come to
        self._steps: i64 = 0  # when it last moved
        self._suffixes = integers(observed.depth + 1)

    def advance(self) -> None:
        """Sweep on, in proportion to the steps since the last call. The first sweep is made at once."""
        observed = self._observed
        steps = observed.alphabets.steps
        terms = min(steps - self._steps, 1 << 40) * max(_TERMS_PER_STEP, 4 * observed.depth)
        self._steps = steps
        if len(self._sums) == 0:
            terms = HUGE
        is_fresh = self._next == 1
        while terms > 0:
            if self._has_next():
                terms -= self._add_terms(self._next)
                self._next += 1
            else:
                self._sums, self._next = self._partial, 1
                self._partial = floats(self.base.size(), NEVER)
                self._chances = floats(self.base.size(), 1.0)
                if is_fresh:
                    break
                is_fresh = True

    def _has_next(self) -> bool:
        """A context joins the base when a sweep first comes to it, if there is room."""
        base = self.base
        if self._next == len(base.forks) < self._observed.store.nodes() and base.size() < self._room:
            base.take_next()
            self._utilities = append(self._utilities, NEVER)
            while len(self._partial) < base.size():
                self._partial = append(self._partial, NEVER)
                self._chances = append(self._chances, 1.0)
        return self._next < len(base.forks)

    def _add_terms(self, context: i64) -> i64:
        """Add u(h) w(g, h) for each way to cut a context into g and h, and return how many ways there are."""
        base = self.base
        cuts: i64 = 0
        node = context
        while node != ROOT:
            self._suffixes[cuts] = node
            node = self._observed.store.parents[node]
            cuts += 1
        fork = base.forks[context]
        reach = 0.0
        for longer in range(cuts - 1, -1, -1):
            before = base.parents[fork]
            if before == EMPTY:
                self._utilities[context] = self._utility(context, reach)
            self._partial[fork] = log_sum(self._partial[fork], self._utilities[self._suffixes[longer]] + reach)
            if before != EMPTY:
                if self._chances[before] > 0.0:
                    self._chances[before] = base.log_chance(before)
                reach = max(reach + self._chances[before], NEVER)
                fork = base.parents[before]
        return cuts

    def _utility(self, context: i64, reach: float) -> float:
        """Eq. 16."""
        times, bits = self._gains.of(context)
        return max(float(times - 1) * reach + math.log(float(bits)), NEVER) if bits > 0 else NEVER

    def reachable(self, position: Position, actions: vec[i64]) -> vec[float]:
        """The logarithm of eq. 18 for each action."""
        totals = floats(len(actions), NEVER)
        for events in range(self._observed.depth + 1):
            before = self.base.find(position, events)
            if before < 0:
                break
            for index in range(len(actions)):
                fork = self.base.child(before, actions[index])
                if 0 <= fork < len(self._sums):
                    totals[index] = log_sum(totals[index], self._sums[fork])
        return totals

    def dump(self) -> Fields:
        return {
            "sums": packed(self._sums),
            "partial": packed(self._partial),
            "chances": packed(self._chances),
            "utilities": packed(self._utilities),
            "next": self._next,
            "steps": self._steps,
        }

    def restore(self, saved: Saved) -> None:
        self._utilities = saved.floats("utilities", -1, NEVER, 1e3)
        require(0 < len(self._utilities) <= self._observed.store.nodes(), "counterfactual base")
        while len(self.base.forks) < len(self._utilities):
            self.base.take_next()
        self._sums = saved.floats("sums", -1, NEVER, 1e3)
        self._partial = saved.floats("partial", self.base.size(), NEVER, 1e3)
        self._chances = saved.floats("chances", self.base.size(), NEVER, 1.0)
        self._next = saved.integer("next", 1, len(self._utilities))
        self._steps = saved.integer("steps", 0, self._observed.alphabets.steps)
