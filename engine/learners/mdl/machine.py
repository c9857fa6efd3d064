"""The machine that predicts: an automaton, and the responses that each of its states has given."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append
from mypy_extensions import i64

from histree.engine.concentrations import TELLING_TRIES, Concentrations, kind_of
from histree.engine.evidence.events import GAP, MAX_HISTORIES, action_of, history_of, response_of
from histree.engine.evidence.window import Window
from histree.engine.learners.mdl.automaton import Automaton
from histree.engine.learners.mdl.belief import UNSURE, Belief
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.store import ROOT, TreeStore
from histree.engine.vectors import floats
from histree.engine.words.alphabets import Alphabets

_MOST_READ: Final = 1 << 14  # events in one step, while it catches up with the window
_TELLING_MIXED_TRIES: Final = 500.0  # a cell with several responses may still have rare ones to show
_MOST_NODES: Final = 1 << 14
_TO_CELL: Final = 20.0  # the concentration that draws a nuance toward its cell
_NUANCE_ODDS: Final = 8.0  # at first, of a cell against its nuance
_CELL_ODDS: Final = 1000.0  # at first, of a cell against the trees


@final
class Machine:
    """Its store has a node for each state, and below that for each action. Steps in an unsure state are not counted.

    A cell with mixed responses has a nuance for each last response. That catches a difference in probability that is
    too slight to pay for a state. It also has odds against the trees, which take over where it hides several states.
    """

    def __init__(self, automaton: Automaton, alphabets: Alphabets, since: i64) -> None:
        self.automaton = automaton
        self.store = TreeStore()
        for state in range(automaton.states):
            self.store.add_child(ROOT, state)
        self.read = since  # the time of the first event that it has not counted
        self._alphabets = alphabets
        self._concentrations = Concentrations(2, 0.3)
        self._odds = floats(self.store.nodes(), 1.0)  # for each cell and each nuance
        self._beliefs: list[Belief] = []

    def belief(self, history: i64) -> Belief:
        while len(self._beliefs) <= history:
            self._beliefs.append(Belief(self.automaton))
        return self._beliefs[history]

    def probability(self, belief: Belief, action: i64, response: i64, by_trees: float) -> float:
        """Where it knows little it falls back on the probability that the trees gave."""
        if belief.state != UNSURE:
            return self._estimate(belief.state, belief.last, action, response, by_trees)
        probability = 0.0
        total = 0.0
        for state in range(self.automaton.states):
            if belief.weights[state] > 1e-9:
                probability += belief.weights[state] * self._estimate(state, belief.last, action, response, by_trees)
                total += belief.weights[state]
        return probability / total

    def _estimate(self, state: i64, last: i64, action: i64, response: i64, by_trees: float) -> float:
        cell = self.store.child(state + 1, action)
        if cell < 0:
            return by_trees
        return self._with_trees(cell, self._own(cell, last, response, by_trees), by_trees)

    def _with_trees(self, cell: i64, own: float, by_trees: float) -> float:
        if self.store.counts.size(cell) == 1:
            return own
        return (self._odds[cell] * own + by_trees) / (self._odds[cell] + 1.0)

    def weigh(self, belief: Belief, action: i64, response: i64, by_trees: float) -> float:
        """As `probability`, for a step that has happened: its cell's odds against the trees move."""
        cell = -1 if belief.state == UNSURE else self.store.child(belief.state + 1, action)
        if cell < 0:
            return self.probability(belief, action, response, by_trees)
        own = self._own(cell, belief.last, response, by_trees)
        probability = self._with_trees(cell, own, by_trees)
        if self.store.counts.size(cell) > 1:
            self._scale_odds(cell, own / by_trees)
        return probability

    def _scale_odds(self, node: i64, factor: float) -> None:
        self._odds[node] = max(1e-12, min(self._odds[node] * factor, 1e12))

    def _own(self, cell: i64, last: i64, response: i64, by_trees: float) -> float:
        # Half is the prior, or a response new to both would be paid for twice.
        base = (by_trees + self._alphabets.prior(response)) / 2.0
        concentration = self._concentrations.values[kind_of(0, self.store.counts.size(cell))]
        own = (float(self.store.count(cell, response)) + concentration * base) / (
            self.store.totals[cell] + concentration
        )
        nuance = self.store.child(cell, last)
        if nuance < 0:
            return own
        finer = (float(self.store.count(nuance, response)) + _TO_CELL * own) / (self.store.totals[nuance] + _TO_CELL)
        return (self._odds[nuance] * own + finer) / (self._odds[nuance] + 1.0)

    def catch_up(self, window: Window) -> None:
        self.read = max(self.read, window.oldest())
        for time in range(self.read, min(window.now, self.read + _MOST_READ)):
            event = window.event(time)
            belief = self.belief(history_of(event))
            action, response = action_of(event), response_of(event)
            if action < GAP and belief.state != UNSURE:
                self._count(belief.state, belief.last, action, response)
            belief.advance(action, response)
            self.read += 1

    def _count(self, state: i64, last: i64, action: i64, response: i64) -> None:
        store = self.store
        cell = self._child_or_new(state + 1, action, _CELL_ODDS)
        tries = store.totals[cell]
        distinct = store.counts.size(cell)
        count = float(store.record(cell, response))
        prior = self._alphabets.prior(response)
        if 0.0 < tries < (TELLING_TRIES if distinct == 1 else _TELLING_MIXED_TRIES):
            self._concentrations.learn(kind_of(0, distinct), count, tries, prior, 1.0)
        if distinct > 1 and (store.nodes() < _MOST_NODES or store.child(cell, last) >= 0):
            nuance = self._child_or_new(cell, last, _NUANCE_ODDS)
            own = (count + prior) / (tries + 1.0)
            total = store.totals[nuance]
            finer = (float(store.record(nuance, response)) + _TO_CELL * own) / (total + _TO_CELL)
            self._scale_odds(nuance, own / finer)

    def _child_or_new(self, node: i64, key: i64, odds: float) -> i64:
        child = self.store.child(node, key)
        if child < 0:
            child = self.store.add_child(node, key)
            self._odds = append(self._odds, odds)
        return child

    def transitions(self) -> list[tuple[int, int, int, int, int]]:
        """(source, action, response, target, count)."""
        found: list[tuple[int, int, int, int, int]] = []
        for state in range(self.automaton.states):
            for action, cell in self.store.children.as_dict(state + 1).items():
                for response, count in self.store.counts.as_dict(cell).items():
                    found.append((state, action, response, self.automaton.next(state, action, response), count))
        return found

    def dump(self) -> Fields:
        return {
            "automaton": self.automaton.dump(),
            "store": self.store.dump(),
            "odds": packed(self._odds),
            "read": self.read,
            "strengths": self._concentrations.dump(),
            "beliefs": [belief.dump() for belief in self._beliefs],
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets, now: i64) -> Machine:
        automaton = Automaton.load(saved.part("automaton"), alphabets)
        machine = Machine(automaton, alphabets, saved.integer("read", 0, now))
        store = machine.store = TreeStore.load(saved.part("store"), alphabets.responses)
        require(store.nodes() > automaton.states, "machine")
        for node in range(automaton.states + 1, store.nodes()):
            require(store.parents[node] > automaton.states or store.keys[node] < alphabets.actions, "machine")
        for node in range(1, automaton.states + 1):
            require(store.parents[node] == ROOT, "machine")
        machine._odds = saved.floats("odds", store.nodes(), 1e-12, 1e12)
        machine._concentrations.restore(saved.part("strengths"))
        beliefs = saved.items("beliefs")
        require(len(beliefs) <= MAX_HISTORIES, "machine")
        for history, fields in enumerate(beliefs):
            machine.belief(history).restore(Saved(fields))
        return machine
