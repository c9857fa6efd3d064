"""Experiments that look for a counterexample, once every edge is closed."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.learners.exact.builder import Builder
from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.ints import LARGEST, NONE, Ints
from histree.engine.learners.exact.tree import is_refusal

_HORIZON: Final = 256  # states that a move looks through
_TURN: Final = 8.0  # rounds between two tests of an edge
_SINK_TURN: Final = 2.2  # times that, for an edge into a sink
_LOOP_TURN: Final = 0.61
_BLAMED_TURN: Final = 0.59
_RECALLED: Final = 11
_HEAD_START: Final = 25  # rounds by which a new edge is overdue
_SLACK: Final = 0
_STOP: Final = 0.3  # the chance that a test ends after a move
_BOLD_STOP: Final = 0.87
_LINGER: Final = 1.8
_SINK_SEPARATE: Final = 0.84
_DRAWS: Final = 23
_AGAIN: Final = 0.48
_LOOP_SHARE: Final = 0.46
_FAR_JITTER: Final = 6.1
_RARE_DRAWS: Final = 7
_LONG_DRAWS: Final = 7
_RECENCY: Final = 1
_W0: Final = 2.7
_W1: Final = 0.24
_W2: Final = 0.52
_W3: Final = 3.0
_W4: Final = 0.87
_W5: Final = 3.0
_W6: Final = 2.5
_W7: Final = 2.0
_W8: Final = 0.64
_W9: Final = 0.82
_W10: Final = 0.21
_W11: Final = 1.6
_W12: Final = 0.88


@final
class Tester:
    def __init__(self, builder: Builder, chance: Chance) -> None:
        self._builder = builder
        self._hypothesis = builder.hypothesis
        self._routes = builder.routes
        self._chance = chance
        self._due = Ints()  # for each edge, the round in which it is next tested
        self._round: i64 = 0
        self._way = Ints()
        self._weights = [_W0, _W1, _W2, _W3, _W4, _W5, _W6, _W7, _W8, _W9, _W10, _W11, _W12]

    def plan(self, state: i64, toll: i64, plan: Ints) -> None:
        """Append the way to the nearest edge that is due, the edge, and a few moves that may show where it led."""
        edge = self._next_edge(state, toll)
        if edge == NONE:
            return
        hypothesis = self._hypothesis
        self._routes.way_to(edge // hypothesis.width, plan)
        plan.push(edge % hypothesis.width)
        state = hypothesis.target[edge]
        if self._builder.is_bold() and self._chance.uniform() < _BOLD_STOP:
            return
        while state != NONE:
            if hypothesis.is_sink(state) and hypothesis.live > 1:
                self._linger(state, plan)
                return
            state = self._move(state, plan)
            if self._chance.uniform() < _STOP:
                return

    def _next_edge(self, state: i64, toll: i64) -> i64:
        hypothesis, routes, width, due = self._hypothesis, self._routes, self._hypothesis.width, self._due
        if self._round > LARGEST:
            self._round = due.size = 0
        due.cover(hypothesis.edges(), max(0, self._round - _HEAD_START))
        routes.begin(state, toll)
        turn = self._chance.below(width)
        least: i64 = NONE
        state = routes.draw()
        while state != NONE and (least == NONE or due[least] > self._round + _SLACK):
            for action in range(turn, turn + width):
                edge = state * width + (action if action < width else action - width)
                if hypothesis.target[edge] != NONE and (least == NONE or due[edge] < due[least]):
                    least = edge
            state = routes.draw()
        if least != NONE:
            self._round = max(self._round, due[least] - (_SLACK if state != NONE else 0))
            ends = toll != NONE and hypothesis.is_sink(hypothesis.target[least])
            step = _SINK_TURN if ends else _LOOP_TURN if hypothesis.target[least] == least // width else 1.0
            culprits = self._builder.blame.culprits
            for index in range(max(0, culprits.size - _RECALLED), culprits.size):
                other = culprits[index]
                if other % width == least % width and hypothesis.answer[other] == hypothesis.answer[least]:
                    step *= _BLAMED_TURN
                    break
            due[least] += max(1, i64(step * _TURN))
        return least

    def _linger(self, sink: i64, plan: Ints) -> None:
        """A state that only looks like a sink shows itself as another state would."""
        while True:
            if self._chance.uniform() < _SINK_SEPARATE:
                self._separate(sink, plan)
            else:
                plan.push(self._chance.below(self._hypothesis.width))
            if self._chance.uniform() * _LINGER < 1.0:
                return

    def _separate(self, state: i64, way: Ints) -> None:
        other = self._chance.below(self._hypothesis.states())
        if self._hypothesis.is_live(other):
            self._routes.separate(state, other, way)

    def _lesson(self) -> i64:
        size = self._builder.blame.culprits.size
        lesson = self._chance.below(size)
        for _ in range(i64(_RECENCY)):
            lesson = max(lesson, self._chance.below(size))
        return lesson

    def _way_to_like(self, state: i64, edge: i64, way: Ints) -> None:
        hypothesis, routes = self._hypothesis, self._routes
        action = edge % hypothesis.width
        routes.begin(state, NONE)
        for _ in range(i64(_HORIZON)):
            state = routes.draw()
            if state == NONE:
                return
            if hypothesis.answer[state * hypothesis.width + action] == hypothesis.answer[edge]:
                routes.way_to(state, way)
                way.push(action)
                return

    def _move(self, state: i64, plan: Ints) -> i64:
        hypothesis, routes, chance, way = self._hypothesis, self._routes, self._chance, self._way
        blame = self._builder.blame
        draw = chance.uniform() * sum(self._weights)
        kind: i64 = 0
        while draw > self._weights[kind]:
            draw -= self._weights[kind]
            kind += 1
        way.clear()
        if kind == 0:
            self._separate(state, way)
        elif kind == 1:
            routes.way_to(self._far_state(state), way)
        elif kind == 2:
            self._loops(state, way)
        elif kind == 3:
            way.push(self._random_action(state, True))
        elif kind == 4:
            way.push(plan.top())
            while chance.uniform() < _AGAIN:
                way.push(plan.top())
        elif kind == 5:
            pass
        elif kind == 6:
            longest: i64 = 0
            best: i64 = state
            for _ in range(i64(_LONG_DRAWS)):
                other = chance.below(hypothesis.states())
                way.clear()
                if hypothesis.is_live(other) and routes.separate(state, other, way) and way.size > longest:
                    longest, best = way.size, other
            way.clear()
            routes.separate(state, best, way)
        elif kind == 7:
            edge: i64 = NONE
            rarest: i64 = LARGEST
            for _ in range(i64(_RARE_DRAWS)):
                other = chance.below(hypothesis.edges())
                if hypothesis.target[other] != NONE and not hypothesis.is_sink(hypothesis.target[other]):
                    count = hypothesis.by_answer.get(0, hypothesis.answer[other], LARGEST)
                    if count < rarest:
                        edge, rarest = other, count
            if edge != NONE:
                self._way_to_like(state, edge, way)
        elif blame.culprits.size == 0:
            pass
        elif kind == 8:
            way.push(blame.culprits[self._lesson()] % hypothesis.width)
        elif kind == 9:
            self._way_to_like(state, blame.exposers[self._lesson()], way)
        elif kind == 10:
            edge = blame.exposers[self._lesson()]
            routes.begin(state, NONE)
            other = routes.draw()
            while other != NONE and other != edge // hypothesis.width:
                other = routes.draw()
            if other != NONE:
                routes.way_to(other, way)
                way.push(edge % hypothesis.width)
        elif kind == 11:
            lesson = self._lesson()
            self._builder.tree.path(blame.witness_tops[lesson], blame.witness_ends[lesson], way)
        elif kind == 12:
            self._way_to_like(state, blame.culprits[self._lesson()], way)
        if way.size == 0:
            way.push(self._random_action(state, False))
        for index in range(way.size):
            if state != NONE:
                plan.push(way[index])
                state = hypothesis.target[state * hypothesis.width + way[index]]
        return state

    def _loops(self, state: i64, way: Ints) -> None:
        hypothesis = self._hypothesis
        for action in range(hypothesis.width):
            if hypothesis.target[state * hypothesis.width + action] == state and self._chance.uniform() < _LOOP_SHARE:
                way.push(action)
                way.swap(way.size - 1, self._chance.below(way.size))

    def _far_state(self, state: i64) -> i64:
        """The end of a long way: states that shadow the main path part from it only there."""
        routes = self._routes
        routes.begin(state, NONE)
        best = 0.0
        far = state
        for _ in range(i64(_HORIZON)):
            state = routes.draw()
            if state == NONE:
                break
            score = float(routes.distance[state]) + _FAR_JITTER * self._chance.uniform()
            if score >= best and not self._hypothesis.is_sink(state):
                far, best = state, score
        return far

    def _random_action(self, state: i64, moving: bool) -> i64:
        hypothesis, width = self._hypothesis, self._hypothesis.width
        action: i64 = 0
        for _ in range(i64(_DRAWS * (3 if moving else 1))):
            action = self._chance.below(width)
            target = hypothesis.target[state * width + action]
            is_idle = target != NONE and (hypothesis.is_sink(target) or (moving and target == state))
            if not is_idle and not is_refusal(hypothesis.answer[state * width + action]):
                break
        return action

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self._due])
        self._round = carrier.integer(self._round)
