"""The counterfactual base (P2 eq. 11): every way in which a stored context begins."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, START
from histree.engine.evidence.position import Position
from histree.engine.learners.paper.observed import ObservedTree
from histree.engine.rows import Rows
from histree.engine.store import ROOT
from histree.engine.vectors import integers

EMPTY: Final = 0  # the prefix with no words
NEVER: Final = -1e300  # stands for the logarithm of 0


@final
class Base:
    """A trie of words, oldest first. A prefix that ends in a response is a g of the base.

    One that ends in an action is a fork. The contexts at or past a fork g y are the range of g (eq. 12) that y begins.
    """

    def __init__(self, observed: ObservedTree) -> None:
        self._observed = observed
        self.parents = integers(1, -1)
        self.words = integers(1)
        self.forks = integers(1)  # for each observed node taken in so far, the fork that spells it
        self._children = Rows()
        self._children.add_row()

    def size(self) -> i64:
        return len(self.parents)

    def child(self, prefix: i64, word: i64) -> i64:
        return self._children.get(prefix, word, -1)

    def take_next(self) -> None:
        """Add the prefixes of the oldest context that is not in yet."""
        store, keys = self._observed.store, self._observed.keys
        node: i64 = len(self.forks)
        prefix: i64 = EMPTY
        while store.parents[node] != ROOT:
            prefix = self._extend(self._extend(prefix, keys.action(store.keys[node])), keys.response(store.keys[node]))
            node = store.parents[node]
        self.forks = append(self.forks, self._extend(prefix, store.keys[node]))

    def _extend(self, prefix: i64, word: i64) -> i64:
        child = self.child(prefix, word)
        if child < 0:
            child = self._children.add_row()
            self._children.put(prefix, word, child)
            self.parents = append(self.parents, prefix)
            self.words = append(self.words, word)
        return child

    def find(self, position: Position, events: i64) -> i64:
        """The g that is a history's latest events, or -1. The base holds every suffix of each of its members."""
        prefix: i64 = EMPTY
        for back in range(2 * events - 1, -1, -1):
            word = position.word(back)
            prefix = self.child(prefix, word) if word != GAP else -1
            if prefix < 0:
                break
        return prefix

    def log_chance(self, prefix: i64) -> float:
        """A factor of eq. 14: that the last response of a g follows the words before it, by the observed counts."""
        observed = self._observed
        fork = self.parents[prefix]
        state = observed.store.child(ROOT, self.words[fork]) if self.words[fork] != START else -1
        if state < 0:
            return NEVER
        earlier = self.parents[fork]
        while earlier != EMPTY:
            fork = self.parents[earlier]
            longer = observed.extension(state, self.words[fork], self.words[earlier])
            if longer < 0:
                break
            state, earlier = longer, self.parents[fork]
        count = observed.store.count(state, self.words[prefix])
        return math.log(float(count) / observed.store.totals[state]) if count > 0 else NEVER

    def reaches(self, context: i64) -> list[float]:
        """Eq. 14 for each way to cut a context into g and h, from the longest g to the empty one."""
        found = [1.0]
        before = self.parents[self.forks[context]]
        while before != EMPTY:
            found.append(found[-1] * math.exp(self.log_chance(before)))
            before = self.parents[self.parents[before]]
        return found
