"""The machine that predicts: an automaton, and the responses that each of its states has given."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.alphabets import Alphabets
from histree.engine.events import GAP, MAX_HISTORIES, action_of, history_of, response_of
from histree.engine.machine.automaton import Automaton
from histree.engine.machine.belief import UNSURE, Belief
from histree.engine.saving import Fields, Saved, require
from histree.engine.store import ROOT, TreeStore
from histree.engine.strengths import TELLING_TRIES, Strengths, kind_of
from histree.engine.trail import Trail

_MOST_READ: Final = 1 << 14  # events in one step, while it catches up with the trail


@final
class Machine:
    """Its store has a node for each state, and below that for each action. Steps in an unsure state are not counted."""

    def __init__(self, automaton: Automaton, alphabets: Alphabets, since: i64) -> None:
        self.automaton = automaton
        self.store = TreeStore()
        for state in range(automaton.states):
            self.store.add_child(ROOT, state)
        self.read = since  # the time of the first event that it has not counted
        self._alphabets = alphabets
        self._strengths = Strengths(2, 0.3)
        self._beliefs: list[Belief] = []

    def belief(self, history: i64) -> Belief:
        while len(self._beliefs) <= history:
            self._beliefs.append(Belief(self.automaton))
        return self._beliefs[history]

    def probability(self, belief: Belief, action: i64, response: i64, by_trees: float) -> float:
        """Where it knows little it falls back on the probability that the trees gave."""
        if belief.state != UNSURE:
            return self._estimate(belief.state, action, response, by_trees)
        probability = 0.0
        total = 0.0
        for state in range(self.automaton.states):
            if belief.weights[state] > 1e-9:
                probability += belief.weights[state] * self._estimate(state, action, response, by_trees)
                total += belief.weights[state]
        return probability / total

    def _estimate(self, state: i64, action: i64, response: i64, by_trees: float) -> float:
        cell = self.store.child(state + 1, action)
        if cell < 0:
            return by_trees
        # Half is the prior, or a response new to both would be paid for twice.
        base = (by_trees + self._alphabets.prior(response)) / 2.0
        strength = self._strengths.values[kind_of(0, self.store.counts.size(cell))]
        return (float(self.store.count(cell, response)) + strength * base) / (self.store.totals[cell] + strength)

    def catch_up(self, trail: Trail) -> None:
        self.read = max(self.read, trail.oldest())
        for time in range(self.read, min(trail.now, self.read + _MOST_READ)):
            event = trail.event(time)
            belief = self.belief(history_of(event))
            action, response = action_of(event), response_of(event)
            if action < GAP and belief.state != UNSURE:
                self._count(belief.state, action, response)
            belief.advance(action, response)
            self.read += 1

    def _count(self, state: i64, action: i64, response: i64) -> None:
        cell = self.store.child(state + 1, action)
        if cell < 0:
            cell = self.store.add_child(state + 1, action)
        tries = self.store.totals[cell]
        kind = kind_of(0, self.store.counts.size(cell))
        count = float(self.store.record(cell, response))
        if 0.0 < tries < TELLING_TRIES:
            self._strengths.learn(kind, count, tries, self._alphabets.prior(response), 1.0)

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
            "read": self.read,
            "strengths": self._strengths.dump(),
            "beliefs": [belief.dump() for belief in self._beliefs],
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets, now: i64) -> Machine:
        automaton = Automaton.load(saved.part("automaton"), alphabets)
        machine = Machine(automaton, alphabets, saved.integer("read", 0, now))
        store = machine.store = TreeStore.load(saved.part("store"), alphabets.responses)
        require(store.nodes() > automaton.states, "machine")
        for node in range(automaton.states + 1, store.nodes()):
            require(store.keys[node] < alphabets.actions, "machine")
        for node in range(1, automaton.states + 1):
            require(store.parents[node] == ROOT, "machine")
        machine._strengths.restore(saved.part("strengths"))
        beliefs = saved.items("beliefs")
        require(len(beliefs) <= MAX_HISTORIES, "machine")
        for history, fields in enumerate(beliefs):
            machine.belief(history).restore(Saved(fields))
        return machine
