"""What a test does after its edge, to show whether the system is where the hypothesis says."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.learners.exact.builder import Builder
from histree.engine.learners.exact.ints import LARGEST, NONE, Ints
from histree.engine.learners.exact.tree import is_refusal

# The weight of each kind of move.
_SEPARATE: Final = 2.7
_SEPARATE_CLOSEST: Final = 2.5
_RANDOM: Final = 3.0
_LEAVE: Final = 3.0
_REPEAT: Final = 0.9
_RARE_ANSWER: Final = 2.0
_OLD_WITNESS: Final = 1.6
_OLD_EXPOSER: Final = 0.8
_OLD_CULPRIT: Final = 0.9

_DRAWS: Final = 7  # of which the most extreme is taken
_REDRAWS: Final = 16  # of an action that leads nowhere
_DEEP: Final = 10  # steps to the newest state, which must also be a third of the number of states
_ALIKE: Final = 0.75  # the chance that two states answer alike, as those of a counter do
_FAR: Final = 0.2  # the share of moves that then repeat an action of the way there
_HORIZON: Final = 256  # states that a move looks through


@final
class Moves:
    def __init__(self, builder: Builder, chance: Chance) -> None:
        self._tree = builder.tree
        self._hypothesis = builder.hypothesis
        self._routes = builder.routes
        self._blame = builder.blame
        self._chance = chance
        self._left = 0.0  # of the weight of the kinds that are still to be considered
        self._way = Ints()

    def make(self, state: i64, plan: Ints) -> i64:
        """Append a move of a random kind, and return where it should lead."""
        way, hypothesis = self._way, self._hypothesis
        way.clear()
        if not self._run_far():
            self._draw(state, plan.top())
        if way.size == 0:
            way.push(self._random_action(state, False))
        for index in range(way.size):
            if state != NONE:
                plan.push(way[index])
                state = hypothesis.target[state * hypothesis.width + way[index]]
        return state

    def _run_far(self) -> bool:
        """Where states keep turning up far from the start, the system counts. Then often go well past them."""
        way, hypothesis = self._way, self._hypothesis
        hypothesis.access(hypothesis.states() - 1, way)
        depth = way.size
        counts = depth >= max(_DEEP, hypothesis.live // 3) and hypothesis.likeness() > _ALIKE
        action = way[depth // 2] if counts else NONE
        way.clear()
        if action != NONE and self._chance.uniform() < _FAR:
            way.cover(depth + self._chance.below(3 * depth), action)
        return way.size > 0

    def _draw(self, state: i64, last: i64) -> None:
        way, blame = self._way, self._blame
        self._left = _SEPARATE + _SEPARATE_CLOSEST + _LEAVE + _REPEAT + _RARE_ANSWER + _RANDOM
        self._left = self._chance.uniform() * (self._left + _OLD_WITNESS + _OLD_EXPOSER + _OLD_CULPRIT)
        if self._is_drawn(_SEPARATE):
            self.separate(state, way)
        elif self._is_drawn(_SEPARATE_CLOSEST):
            self._separate_closest(state)
        elif self._is_drawn(_LEAVE):
            way.push(self._random_action(state, True))
        elif self._is_drawn(_REPEAT):
            while way.size == 0 or self._chance.below(2) == 0:
                way.push(last)
        elif self._is_drawn(_RARE_ANSWER):
            self._go_like(state, self._rare_edge())
        elif blame.culprits.size > 0 and not self._is_drawn(_RANDOM):
            # A system tends to hide its states in one way, so what exposed one fault is tried again. Late ones most.
            fault = max(self._chance.below(blame.culprits.size), self._chance.below(blame.culprits.size))
            if self._is_drawn(_OLD_WITNESS):
                self._tree.path(blame.witness_tops[fault], blame.witness_ends[fault], way)
            else:
                self._go_like(state, blame.exposers[fault] if self._is_drawn(_OLD_EXPOSER) else blame.culprits[fault])

    def _is_drawn(self, weight: float) -> bool:
        self._left -= weight
        return self._left < 0.0

    def separate(self, state: i64, way: Ints) -> None:
        """Append what tells a state from a random other."""
        other = self._chance.below(self._hypothesis.states())
        if self._hypothesis.is_live(other):
            self._routes.separate(state, other, way)

    def _separate_closest(self, state: i64) -> None:
        """Of a few others, take the one that is hardest to tell from the state."""
        way = self._way
        for _ in range(i64(_DRAWS)):
            longest = way.size
            self.separate(state, way)
            length = way.size - longest
            for index in range(length if length > longest else 0):
                way[index] = way[longest + index]
            way.size = max(length, longest)

    def _rare_edge(self) -> i64:
        """Rare answers lie at the ends of long ways, where states that only shadow those ways part from them."""
        hypothesis = self._hypothesis
        rarest: i64 = NONE
        least: i64 = LARGEST
        for _ in range(i64(_DRAWS)):
            edge = self._chance.below(hypothesis.edges())
            if hypothesis.target[edge] != NONE and not hypothesis.is_sink(hypothesis.target[edge]):
                count = hypothesis.by_answer.get(0, hypothesis.answer[edge], LARGEST)
                if count < least:
                    rarest, least = edge, count
        return rarest

    def _go_like(self, state: i64, edge: i64) -> None:
        """Take the nearest edge that has the same action and answer as this one, which may be NONE."""
        hypothesis, routes = self._hypothesis, self._routes
        action = edge % hypothesis.width
        routes.begin(NONE if edge == NONE else state, NONE)
        for _ in range(i64(_HORIZON)):
            state = routes.draw()
            if state == NONE:
                return
            if hypothesis.answer[state * hypothesis.width + action] == hypothesis.answer[edge]:
                routes.way_to(state, self._way)
                self._way.push(action)
                return

    def _random_action(self, state: i64, must_leave: bool) -> i64:
        """One that keeps out of sinks, if there is one."""
        hypothesis, width = self._hypothesis, self._hypothesis.width
        action: i64 = 0
        for _ in range(i64(_REDRAWS)):
            action = self._chance.below(width)
            target = hypothesis.target[state * width + action]
            is_idle = target != NONE and (hypothesis.is_sink(target) or (must_leave and target == state))
            if not is_idle and not is_refusal(hypothesis.answer[state * width + action]):
                break
        return action
