"""For each state, sequences of actions that tell it from every other state."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.learners.exact.builder import Builder
from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.ints import NONE, Ints

_POLLED: Final = 32  # states that are asked which action would split them


@final
class Identifiers:
    """They are harmonised: any two states have sequences that begin with the same actions, and get different answers.

    That holds as each action is chosen by the block of states that have answered alike so far, and by nothing else.
    """

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._hypothesis = builder.hypothesis
        self.actions = Ints()  # each sequence ends with NONE, and a state's last with two
        self._first = Ints()  # for each state, where its sequences begin
        self._block = Ints()
        self._places = Ints()  # where each of the block has got to
        self._way = Ints()

    def clear(self) -> None:
        self.actions.clear()
        self._first.clear()

    def first(self, state: i64) -> i64:
        """NONE if two states could not be told apart. The hypothesis must have no unknown or open edge."""
        self._first.cover(self._hypothesis.states(), NONE)
        if self._first[state] == NONE:
            first = self.actions.size
            if not self._build(state):
                return NONE
            self._first[state] = first
        return self._first[state]

    def _build(self, state: i64) -> bool:
        block, places = self._block, self._places
        block.clear()
        for other in range(self._hypothesis.states()):
            if self._hypothesis.is_live(other):
                block.push(other)
        while True:
            places.clear()
            places.extend(block)
            place = state
            while place != NONE and self._other_place() != NONE:
                if not self._choose():
                    return False
                for index in range(self._way.size):
                    place = NONE if place == NONE else self._take(place, self._way[index])
            self.actions.push(NONE)
            if block.size == 1:
                self.actions.push(NONE)
                return True

    def _other_place(self) -> i64:
        for index in range(self._places.size):
            if self._places[index] != self._places[0]:
                return self._places[index]
        return NONE

    def _choose(self) -> bool:
        hypothesis, places, way = self._hypothesis, self._places, self._way
        way.clear()
        best: i64 = 0
        polled = min(places.size, _POLLED)
        for action in range(hypothesis.width):
            pairs: i64 = 0
            for one in range(polled):
                answer = hypothesis.answer[places[one] * hypothesis.width + action]
                for other in range(one):
                    pairs += 1 if hypothesis.answer[places[other] * hypothesis.width + action] != answer else 0
            if pairs > best:
                best = pairs
                way.clear()
                way.push(action)
        self._builder.tree.work += hypothesis.width * polled * polled // 2
        return best > 0 or self._builder.tell_apart(places[0], self._other_place(), way, False)

    def _take(self, place: i64, action: i64) -> i64:
        """Keep those of the block that answer as this place does, and return where it leads."""
        hypothesis, block, places = self._hypothesis, self._block, self._places
        edge = place * hypothesis.width + action
        self.actions.push(action)
        self._builder.tree.work += 2 * block.size
        kept: i64 = 0
        for index in range(block.size):
            other = places[index] * hypothesis.width + action
            if hypothesis.answer[other] == hypothesis.answer[edge]:
                block[kept] = block[index]
                places[kept] = hypothesis.target[other]
                kept += 1
        block.size = places.size = kept
        return hypothesis.target[edge]

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self.actions, self._first])
