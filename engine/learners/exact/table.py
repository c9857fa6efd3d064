"""A deterministic machine as a plain table, apart from all that went into finding it."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import NO_RESPONSE, START
from histree.engine.learners.exact.hypothesis import Hypothesis
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.learners.exact.landmark import Landmark
from histree.engine.learners.exact.tree import is_refusal
from histree.engine.model.machine import OUTSIDE, Machine
from histree.engine.rows import Rows
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.vectors import integers
from histree.engine.words.alphabets import Alphabets


@final
class Table:
    """It does not change once it is filled. An edge with no target is not known."""

    def __init__(self, states: i64, width: i64, landmark: Landmark) -> None:
        self.states = states
        self.width = width
        self.answer = integers(states * width, NONE)
        self.target = integers(states * width, NONE)
        self.starts = Rows()  # one row: the state after each first response, or else that after the landmark, under 0
        self.starts.add_row()
        self.landmark = landmark  # empty where there is a reset

    def start(self, response: i64) -> i64:
        return self.starts.get(0, response, NONE)

    def edge(self, state: i64, action: i64) -> i64:
        """NONE unless it is known."""
        edge = state * self.width + action
        return NONE if state == NONE or action >= self.width or self.target[edge] == NONE else edge

    def machine(self) -> Machine:
        """Uncounted."""
        machine = Machine(self.states)
        self.fill(machine, 0, len(self.target))
        return machine

    def fill(self, machine: Machine, first: i64, most: i64) -> i64:
        """Give a machine so many edges from the first on. Return the next, or NONE if that was all."""
        if first == 0 and self.landmark.size() == 0:
            for response, state in self.starts.as_dict(0).items():
                machine.add_edge(OUTSIDE, START, response, state, 1)
        for edge in range(first, min(first + most, len(self.target))):
            if self.target[edge] != NONE:
                machine.add_edge(edge // self.width, edge % self.width, self.answer[edge], self.target[edge], 1)
        return first + most if first + most < len(self.target) else NONE

    def dump(self) -> Fields:
        return {
            "states": self.states,
            "width": self.width,
            "answers": packed(self.answer),
            "targets": packed(self.target),
            "starts": self.starts.dump(),
            "landmark_actions": _packed(self.landmark.actions),
            "landmark_responses": _packed(self.landmark.responses),
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets) -> Table:
        states, width = saved.integer("states", 0, 1 << 21), saved.integer("width", 1, alphabets.actions)
        answer = saved.integers("answers", states * width, NONE, alphabets.responses - 1)
        table = Table(states, width, Landmark())
        table.answer, table.target = answer, saved.integers("targets", states * width, NONE, states - 1)
        for edge in range(states * width):
            require(table.target[edge] == NONE or answer[edge] != NONE, "exact machine")
        table.starts = Rows.load(saved.part("starts"), 1, NO_RESPONSE + 1, 0, states - 1)
        for action in saved.integers("landmark_actions", -1, 0, START):
            table.landmark.actions.push(action)
        for response in saved.integers("landmark_responses", table.landmark.size(), 0, NO_RESPONSE):
            table.landmark.responses.push(response)
        return table


def table_of(hypothesis: Hypothesis, landmark: Landmark) -> Table:
    width, numbers = hypothesis.width, integers(hypothesis.states(), NONE)
    table = Table(hypothesis.live, width, landmark)
    live: i64 = 0
    for state in range(hypothesis.states()):
        if hypothesis.is_live(state):
            numbers[state] = live
            live += 1
    for edge in range(hypothesis.edges()):
        source, target = numbers[edge // width], hypothesis.target[edge]
        if source != NONE and target != NONE and not is_refusal(hypothesis.answer[edge]):
            table.answer[source * width + edge % width] = hypothesis.answer[edge]
            table.target[source * width + edge % width] = numbers[target]
    for index in range(hypothesis.entries.size):
        edge = hypothesis.entries[index] * width
        if hypothesis.target[edge] != NONE and numbers[hypothesis.target[edge]] != NONE:
            table.starts.put(0, hypothesis.answer[edge], numbers[hypothesis.target[edge]])
    return table


def _packed(items: Ints) -> bytes:
    return packed(vec[i64]([items[index] for index in range(items.size)]))
