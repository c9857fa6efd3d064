"""The proof that no other small system fits the evidence, by the method of harmonised state identifiers.

Level d has these tests: the way to a state, any d actions, and each identifier of the state that they lead to. Let a
system pass the levels up to d, and have fewer than n + d states, where the hypothesis has n. Level 0 shows that the
ways reach n different states of it. Take a shortest sequence that it answers wrongly after one of them. That has more
than d actions, so two of the n + d places, those of the ways and those after 1 to d of its actions, are one state of
the system. The identifiers then show that they are one state of the hypothesis too, so the sequence can be shortened.
"""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from histree.engine.learners.exact.builder import Builder
from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.hypothesis import ENTRY
from histree.engine.learners.exact.identifiers import Identifiers
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.learners.exact.tree import is_refusal


@final
class _Cursor:
    """One test."""

    def __init__(self) -> None:
        self.state: i64 = 0
        self.middle = Ints()  # its size is the level
        self.offset: i64 = 0  # of the sequence, among the identifiers

    def copy(self, other: _Cursor) -> None:
        self.state, self.offset = other.state, other.offset
        self.middle.clear()
        self.middle.extend(other.middle)


@final
class Prover:
    """It trusts nothing but the tree, in which it looks up every test. Any change to the hypothesis starts it anew."""

    def __init__(self, builder: Builder) -> None:
        self._tree = builder.tree
        self._hypothesis = builder.hypothesis
        self._identifiers = Identifiers(builder)
        self.root: i64 = NONE  # of the test that `find` found
        self.actions = Ints()
        self._edition: i64 = NONE
        self._is_stuck = False
        self._cursor = _Cursor()  # at the first test that the tree is not known to have
        self._ahead = _Cursor()
        self._following: i64 = 0  # the offset of the next sequence after that test's, or 0

    def extra_states(self) -> i64:
        """How many more states than the hypothesis a different system must exceed. NONE while nothing is proven."""
        return max(self._cursor.middle.size - 2, NONE) if self._edition == self._hypothesis.edition else NONE

    def find(self, aim: i64, skipped: i64, limit: i64) -> bool:
        """Look for a test that the tree lacks, toward so many extra states. Others may be doing the first few."""
        if self._edition != self._hypothesis.edition:
            self._start()
        cursor = self._cursor
        while not self._is_stuck and cursor.middle.size - 2 < aim and self._tree.work < limit:
            if self._is_missing(cursor):
                if skipped == 0 or self._is_stuck:
                    return not self._is_stuck
                skipped -= 1
                if cursor is not self._ahead:
                    self._ahead.copy(cursor)
                    cursor = self._ahead
            self._advance(cursor)
        return cursor is self._ahead and not self._is_stuck and self._is_missing(self._cursor)

    def _start(self) -> None:
        hypothesis, cursor = self._hypothesis, self._cursor
        self._edition, self._is_stuck = hypothesis.edition, hypothesis.live == 0
        self._identifiers.clear()
        cursor.middle.clear()
        cursor.state = cursor.offset = 0
        for edge in range(hypothesis.edges()):
            is_unknown = hypothesis.answer[edge] == NONE and hypothesis.is_live(edge // hypothesis.width)
            self._is_stuck = self._is_stuck or is_unknown or hypothesis.is_open(edge)
        self._tree.work += 2 * hypothesis.edges()

    def _is_missing(self, cursor: _Cursor) -> bool:
        """Spell a test out, and look for it."""
        hypothesis, actions, middle = self._hypothesis, self.actions, cursor.middle
        self._following = 0
        self._tree.work += 4
        is_entry = hypothesis.origin[cursor.state] == ENTRY and middle.size > 0 and middle[0] == 0
        if not is_entry and not hypothesis.is_live(cursor.state):
            return False
        if middle.size > 0 and hypothesis.is_spanning(cursor.state * hypothesis.width + middle[0]):
            return False  # a test of the level before
        actions.clear()
        self.root = hypothesis.access(cursor.state, actions)
        state = cursor.state
        for index in range(middle.size):
            if state != NONE:
                actions.push(middle[index])
                state = hypothesis.target[state * hypothesis.width + middle[index]]
        if state != NONE:
            first, sequences = self._identifiers.first(state), self._identifiers.actions
            if first == NONE:
                self._is_stuck = True
                return True
            at = first + cursor.offset
            while sequences[at] != NONE:
                actions.push(sequences[at])
                at += 1
            self._following = 0 if sequences[at + 1] == NONE else at + 1 - first
        return not self._has_passed(cursor.state)

    def _has_passed(self, state: i64) -> bool:
        tree, hypothesis, node = self._tree, self._hypothesis, self.root
        while hypothesis.is_live(state):
            state = hypothesis.origin[state] // hypothesis.width
        tree.work += 6 * self.actions.size
        for index in range(self.actions.size):
            node, edge = tree.child(node, self.actions[index]), state * hypothesis.width + self.actions[index]
            if node == NONE or tree.response[node] != hypothesis.answer[edge] or not tree.is_believed(node):
                return False
            if is_refusal(tree.response[node]):
                break
            state = hypothesis.target[edge]
        return True

    def _advance(self, cursor: _Cursor) -> None:
        """Move past the test that was spelled out last."""
        middle = cursor.middle
        cursor.offset = self._following
        if cursor.offset > 0:
            return
        for index in range(middle.size - 1, -1, -1):
            middle[index] = (middle[index] + 1) % self._hypothesis.width
            if middle[index] > 0:
                return
        cursor.state = (cursor.state + 1) % self._hypothesis.states()
        if cursor.state == 0:
            middle.push(0)

    def carry(self, carrier: Carrier) -> None:
        cursor = self._cursor
        self._identifiers.carry(carrier)
        carrier.lists([cursor.middle])
        cursor.state, cursor.offset = carrier.integer(cursor.state), carrier.integer(cursor.offset)
        self._edition, self._is_stuck = carrier.integer(self._edition), carrier.flag(self._is_stuck)
