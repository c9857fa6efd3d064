"""Which state a history is in, where that may be uncertain."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, NO_RESPONSE
from histree.engine.learners.mdl.automaton import Automaton
from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.vectors import floats

UNSURE: Final = -1
_SURE: Final = 1.0 - 1e-4
_UNFITTED: Final = 0.02  # the count that an edge gets if the sample never used it


@final
class Belief:
    """It is unsure at first, after a gap, and after an edge that was never fitted, until the events settle it."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self.state: i64 = UNSURE
        self.last: i64 = NO_RESPONSE
        self.weights = vec[float]()  # for each state, while it is unsure
        self._forget()

    def _forget(self) -> None:
        self.state = UNSURE
        self.weights = floats(self._automaton.states, 1.0 / float(self._automaton.states))

    def advance(self, action: i64, response: i64) -> None:
        automaton = self._automaton
        self.last = response
        symbol = automaton.symbols.find(action, response)
        if action >= GAP:
            self._begin(-1 if action == GAP else symbol)
            return
        if symbol >= 0 and self.state != UNSURE and automaton.uses[automaton.symbols.edge(self.state, symbol)] > 0:
            self.state = automaton.targets[automaton.symbols.edge(self.state, symbol)]
            return
        if self.state != UNSURE:
            self.weights = floats(automaton.states)
            self.weights[self.state] = 1.0
        self._filter(symbol, action, response)

    def _begin(self, anchor: i64) -> None:
        automaton = self._automaton
        if anchor >= 0 and automaton.is_sure_of(anchor):
            self.state = automaton.targets[anchor]
            return
        self._forget()
        if anchor >= 0:
            for state in range(automaton.states):
                self.weights[state] /= 2.0
            self.weights[automaton.targets[anchor]] += 0.5

    def _filter(self, symbol: i64, action: i64, response: i64) -> None:
        automaton = self._automaton
        symbols = automaton.symbols
        after = floats(automaton.states)
        astray = 0.0  # the weight that may have gone anywhere
        total = 0.0
        for state in range(automaton.states):
            weight = self.weights[state]
            uses = 0.0 if symbol < 0 else float(automaton.uses[state * symbols.size + symbol])
            if symbol >= 0:
                tries = automaton.tries[state * symbols.group_count() + symbols.groups[symbol]]
                weight *= (uses + _UNFITTED) / (tries + 5.0 * _UNFITTED)
            total += weight
            if uses == 0.0:
                weight /= 2.0
                astray += weight
            after[automaton.next(state, action, response)] += weight
        self.state = UNSURE
        for state in range(automaton.states):
            after[state] = (after[state] + astray / float(automaton.states)) / total
            if after[state] > _SURE:
                self.state = state
        self.weights = after

    def dump(self) -> Fields:
        return {"state": self.state, "last": self.last, "weights": packed(self.weights)}

    def restore(self, saved: Saved) -> None:
        self.state = saved.integer("state", UNSURE, self._automaton.states - 1)
        self.last = saved.integer("last", 0, NO_RESPONSE)
        self.weights = saved.floats("weights", self._automaton.states, 0.0, 2.0)
        if self.state == UNSURE and sum(self.weights) < 0.5:
            self._forget()
