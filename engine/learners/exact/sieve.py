"""A discrimination tree over the states, so that finding an edge's target does not try every one of them."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.folding import Folding
from histree.engine.learners.exact.futures import Futures
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.rows import Rows

_FEW: Final = 256  # states, which are tried one by one
_FIRST_SPLIT: Final = 640  # sifting dictates the first actions, which costs steps, so it is put off
_MOST_POOLED: Final = 1024
_DEEPEST: Final = 32
_POLLED: Final = 32  # states of a bin that are asked which action would split it


@final
class Sieve:
    """A bin has an action, and a further bin for each answer. A state lies in the deepest that it is known to reach."""

    def __init__(self, folding: Folding, futures: Futures) -> None:
        self._hypothesis = folding.hypothesis
        self._tree = folding.tree
        self._futures = futures
        self.wanted = Ints()  # after `pool` has failed: the actions that have to follow the edge first
        self._bins = Rows()  # for each bin, the further ones
        self._action = Ints()  # NONE until it is split
        self._within = Ints()  # the number of its own states
        self._split_at = Ints()  # how many of them call for another attempt
        self._head = Ints()  # its own states are a list
        self._bin = Ints()  # for each state
        self._next = Ints()
        self._previous = Ints()
        self._cursor: i64 = 0
        self._queue = Ints()
        self._add_bin()

    def _add_bin(self) -> i64:
        self._action.push(NONE)
        self._within.push(0)
        self._split_at.push(_FEW if self._bins.rows() > 0 else _FIRST_SPLIT)
        self._head.push(NONE)
        return self._bins.add_row()

    def review(self, states: i64) -> None:
        """File new states, and so many old ones again, since their answers may have changed."""
        while self._bin.size < self._hypothesis.states():
            self._bin.push(NONE)
            self._next.push(NONE)
            self._previous.push(NONE)
            self._file(self._bin.size - 1)
        for _ in range(min(states, self._bin.size)):
            self._cursor = (self._cursor + 1) % self._bin.size
            self._file(self._cursor)

    def pool(self, states: Ints) -> bool:
        """List the states that the gathered futures may fit, unless more must be seen to make them few."""
        futures, wanted = self._futures, self.wanted
        self.review(1)
        states.clear()
        wanted.clear()
        here: i64 = 0
        step: i64 = 0
        while here != NONE:
            if self._action[here] == NONE and self._within[here] > self._split_at[here] and wanted.size < _DEEPEST:
                self._split(here)
            action = self._action[here]
            step = NONE if action == NONE else futures.after(step, action)
            if step == NONE:
                break
            wanted.push(action)
            self._collect(here, states, True)
            here = self._bins.get(here, futures.response[step], NONE)
        if here != NONE and self._action[here] != NONE:
            wanted.push(self._action[here])
            return False
        if here != NONE:
            self._collect(here, states, False)
        return True

    def _collect(self, here: i64, states: Ints, may_sink: bool) -> None:
        state = self._head[here]
        for _ in range(i64(_MOST_POOLED)):
            if state == NONE or states.size == _MOST_POOLED:
                return
            following = self._next[state]
            if may_sink:
                self._file(state)
            if self._bin[state] == here and self._hypothesis.is_live(state):
                states.push(state)
            self._tree.work += 1
            state = following

    def _split(self, here: i64) -> None:
        """Choose the action whose known answers tell the most pairs of its states apart."""
        futures, answers = self._futures, self._queue
        self._split_at[here] = 2 * self._within[here]
        best: i64 = 0
        for action in range(self._hypothesis.width):
            answers.clear()
            pairs: i64 = 0
            state = self._head[here]
            for _ in range(min(self._within[here], _POLLED)):
                place = state
                for index in range(self.wanted.size):
                    place = NONE if place == NONE else futures.advance(place, self.wanted[index], NONE)
                if place != NONE:
                    futures.advance(place, action, NONE)
                if place != NONE and futures.heard != NONE:
                    for index in range(answers.size):
                        pairs += 1 if answers[index] != futures.heard else 0
                    answers.push(futures.heard)
                state = self._next[state]
            self._tree.work += _POLLED * (_POLLED + 3 * self.wanted.size)
            if pairs > best:
                best = pairs
                self._action[here] = action

    def _file(self, state: i64) -> None:
        futures = self._futures
        here: i64 = 0 if self._hypothesis.is_live(state) else NONE
        place = state
        while here != NONE and place != NONE and self._action[here] != NONE:
            self._tree.work += 6
            place = futures.advance(place, self._action[here], NONE)
            if futures.heard == NONE:
                break
            if self._bins.find(here, futures.heard) < 0:
                self._bins.put(here, futures.heard, self._add_bin())
            here = self._bins.get(here, futures.heard, NONE)
        if here != self._bin[state]:
            self._move(state, here)

    def _move(self, state: i64, here: i64) -> None:
        before, previous, following = self._bin[state], self._previous[state], self._next[state]
        if before != NONE:
            if previous == NONE:
                self._head[before] = following
            else:
                self._next[previous] = following
            if following != NONE:
                self._previous[following] = previous
            self._within[before] -= 1
        self._bin[state] = here
        if here != NONE:
            self._previous[state] = NONE
            self._next[state] = self._head[here]
            if self._head[here] != NONE:
                self._previous[self._head[here]] = state
            self._head[here] = state
            self._within[here] += 1

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self._action, self._within, self._split_at, self._head, self._bin, self._next, self._previous])
        self._bins, self._cursor = carrier.rows(self._bins), carrier.integer(self._cursor)
