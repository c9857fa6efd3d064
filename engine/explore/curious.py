"""The policy `curious`."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.alphabets import Alphabets
from histree.engine.chance import Chance
from histree.engine.events import GAP, START, action_of, history_of, response_of
from histree.engine.explore.graph import UNKNOWN, Graph
from histree.engine.explore.planner import Planner
from histree.engine.parts import Policy
from histree.engine.position import Position
from histree.engine.saving import Fields, Saved, packed
from histree.engine.trail import Trail
from histree.engine.tune import T

_MOST_REPLAYED: Final = 1 << 16


@final
class CuriousPolicy(Policy):
    """It reads the trail only when asked to act, so that a learner that only watches pays nothing for it."""

    def __init__(self, alphabets: Alphabets, trail: Trail, chance: Chance, resettable: bool, budget: i64) -> None:
        self._alphabets = alphabets
        self._trail = trail
        self._chance = chance
        self._resettable = resettable
        self._budget = budget
        self._planner = self._new_planner(alphabets.actions)
        self._read: i64 = 0  # the time of the first event that the graph lacks
        self._situations = vec[i64]()  # for each history
        self._resetting = vec[i64]()  # for each history, whether its latest choice was a reset

    def _new_planner(self, actions: i64) -> Planner:
        return Planner(Graph(actions, self._budget), self._alphabets, self._resettable)

    def choose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        self._catch_up()
        self._meet(position.number)
        planner = self._planner
        situation = self._situations[position.number]
        planner.bar_all_but(situation, allowed)
        planner.plan(situation)
        choice: i64 = START
        best = planner.restart_value() if may_reset else -1.0
        for action in allowed:
            prize = planner.prizes[situation * planner.graph.actions + action] * (1.0 + T.a * self._chance.uniform())
            onward = planner.onward(situation, action)
            worth = (max(prize, onward) + T.sum * min(prize, onward)) * (1.0 + 1e-3 * self._chance.uniform())
            if worth > best:
                best, choice = worth, action
        self._resetting[position.number] = 1 if choice == START else 0
        return choice

    def _meet(self, history: i64) -> None:
        while len(self._situations) <= history:
            self._situations = append(self._situations, UNKNOWN)
            self._resetting = append(self._resetting, 0)

    def _catch_up(self) -> None:
        trail = self._trail
        if self._planner.graph.actions != self._alphabets.actions:
            self._planner = self._new_planner(self._alphabets.actions)
            self._read = -1
        earliest = max(trail.oldest(), trail.now - _MOST_REPLAYED)
        if self._read < earliest:
            self._read = earliest
            for history in range(len(self._situations)):
                self._situations[history] = UNKNOWN
        while self._read < trail.now:
            self._follow(trail.event(self._read))
            self._read += 1

    def _follow(self, event: i64) -> None:
        history, action = history_of(event), action_of(event)
        self._meet(history)
        graph = self._planner.graph
        situation = self._situations[history]
        successor = UNKNOWN if action == GAP else graph.situation(0, response_of(event))
        self._planner.cover()
        self._situations[history] = successor
        if action == START:
            graph.starts.add(0, successor, 1)
            if situation != UNKNOWN and not self._resetting[history]:
                graph.endings[situation] += 1.0
        elif action != GAP:
            self._planner.learn(situation, action, successor)

    def dump(self) -> Fields:
        return {
            "actions": self._planner.graph.actions,
            "graph": self._planner.graph.dump(),
            "planner": self._planner.dump(),
            "read": self._read,
            "situations": packed(self._situations),
            "resetting": packed(self._resetting),
        }

    def restore(self, saved: Saved) -> None:
        planner = self._planner = self._new_planner(saved.integer("actions", 0, self._alphabets.actions))
        planner.graph.restore(saved.part("graph"))
        planner.restore(saved.part("planner"))
        self._read = saved.integer("read", 0, self._trail.now)
        self._situations = saved.integers("situations", -1, 0, planner.graph.situations() - 1)
        self._resetting = saved.integers("resetting", len(self._situations), 0, 1)
