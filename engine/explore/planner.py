"""Finds the way to the experiment that is worth most."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.alphabets import Alphabets
from histree.engine.code_length import expected_information
from histree.engine.explore.graph import Graph
from histree.engine.rows import Rows
from histree.engine.saving import HUGE, Fields, Saved, packed
from histree.engine.strengths import Strengths, kind_of
from histree.engine.tune import T

_MOST_FUEL: Final = 400_000  # successors read in one step, which bounds its time
_FUEL_PER_DISCOVERY: Final = 2_000


@final
class Planner:
    """Each cell has a prize: the information expected from trying it. A situation is worth its best discounted prize.

    A situation remembers which prize that is, and the share of it that is left on arrival. So when a prize is taken,
    every value that rested on it falls at once. Plain value iteration would let it fade over hundreds of sweeps.
    """

    def __init__(self, graph: Graph, alphabets: Alphabets, resettable: bool) -> None:
        self.graph = graph
        self._alphabets = alphabets
        self._resettable = resettable
        self._strength = Strengths(2, T.palpha)
        self.prizes = vec[float]()  # for each cell
        self._barred = vec[i64]()  # for each cell, whether the latest mask left it out
        self._goals = vec[i64]()  # for each situation, a cell
        self._shares = vec[float]()
        self._restart_goal: i64 = 0
        self._restart_share = 0.0
        self.idle_resets: i64 = 0  # since a step last had a new outcome
        self._fuel: i64 = 0
        self._sweep: i64 = 0  # runs up through the situations, and then down
        self._pursued = 0.0  # the value when the latest action was chosen
        self._leading: i64 = 0  # the goal that gave most to the latest `onward`
        self.cover()

    def restart(self, graph: Graph) -> None:
        """Go on with an empty graph."""
        self.graph = graph
        self.prizes, self._shares = vec[float](), vec[float]()
        self._barred, self._goals = vec[i64](), vec[i64]()
        self._restart_goal, self._restart_share = 0, 0.0
        self._strength = Strengths(2, T.palpha)
        self.cover()

    def revalue(self) -> None:
        """After steps went into the graph without `learn`."""
        self._strength = Strengths(2, T.palpha)
        successors = self.graph.successors
        for cell in range(min(len(self.prizes), 1000)):
            # The order of the steps is gone: take it that each successor came as early as it could.
            distinct = successors.size(cell)
            for tries in range(1, min(i64(self.graph.tries[cell]), distinct + 4, 8)):
                count = 0.0 if tries < distinct else float(tries) / float(max(distinct, 1))
                self._strength.learn(kind_of(0, min(tries, distinct)), count, float(tries), 1.0 / self._outcomes(), 1.0)
        for situation in range(self.graph.situations()):
            self._reprice(situation)
        self._fuel = _MOST_FUEL
        self._pursued = 1e6

    def cover(self) -> None:
        """Take in the graph's new situations."""
        while len(self._goals) < self.graph.situations():
            self._goals = append(self._goals, len(self.prizes))
            self._shares = append(self._shares, 1.0)
            for _ in range(self.graph.actions):
                self._barred = append(self._barred, 0)
                self.prizes = append(self.prizes, self._prize(len(self.prizes)))
            self._fuel += _FUEL_PER_DISCOVERY

    def learn(self, situation: i64, action: i64, successor: i64, hidden: bool) -> bool:
        """Count a step, and say whether it broke what had seemed a certainty."""
        cell = situation * self.graph.actions + action
        tries = self.graph.tries[cell]
        kind = kind_of(0, self.graph.successors.size(cell))
        count = float(self.graph.record(situation, action, successor))
        if 0.0 < tries < 32.0:
            self._strength.learn(kind, count, tries, 1.0 / self._outcomes(), 1.0)
        self.prizes[cell] = self._prize(cell)
        if count == 0.0:
            self.idle_resets = 0
        return (count == 0.0 and kind == 0 and tries >= T.sure) or (hidden and T.rarity * (count + 1.0) < tries)

    def _outcomes(self) -> float:
        return float(self._alphabets.responses + (2 if self._alphabets.is_open else 0) + 1)

    def _prize(self, cell: i64) -> float:
        distinct = min(float(self.graph.successors.size(cell)), self._outcomes() - 1.0)
        strength = self._strength.values[kind_of(0, self.graph.successors.size(cell))]
        strength = min(strength, T.i)
        prize = expected_information(self.graph.tries[cell], distinct, strength, self._outcomes())
        if distinct == 1.0:
            prize *= 1.0 + T.h
        return prize * (1.0 + T.c if distinct == 0.0 else 1.0)

    def bar_all_but(self, situation: i64, allowed: vec[i64]) -> None:
        first = situation * self.graph.actions
        for cell in range(first, first + self.graph.actions):
            self._barred[cell] = 1
        for action in allowed:
            self._barred[first + action] = 0
        for cell in range(first, first + self.graph.actions):
            self.prizes[cell] = 0.0 if self._barred[cell] else self._prize(cell)

    def value(self, situation: i64) -> float:
        return self._shares[situation] * self.prizes[self._goals[situation]]

    def restart_value(self) -> float:
        return self._restart_share * self.prizes[self._restart_goal]

    def reset_value(self) -> float:
        """Resets are slow in real systems, so their price rises while they bring nothing new."""
        idleness = float(self.idle_resets) / float(len(self.prizes))
        return self.restart_value() / (1.0 + idleness * idleness)

    def onward(self, situation: i64, action: i64) -> float:
        """The value of going on with this action, repeated until it leads elsewhere."""
        return self._expected(self.graph.successors, situation * self.graph.actions + action, situation)

    def _expected(self, successors: Rows, row: i64, here: i64) -> float:
        total = 0.0
        weight = 1e-9
        most = 0.0
        for slot in range(successors.first(row), successors.end(row)):
            successor = successors.key(slot)
            count = float(successors.value(slot))
            if successor == here:
                weight += count * (1.0 - T.gamma)
                continue
            part = count * self.value(successor)
            weight += count
            total += part
            if part > most:
                most = part
                self._leading = self._goals[successor]
        self._fuel -= 1 + successors.size(row)
        return T.gamma * total / weight

    def _back_up(self, situation: i64) -> bool:
        """Revalue a situation from its successors, and say whether it rose by much."""
        graph = self.graph
        before = self.value(situation)
        best = 0.0
        goal = self._goals[situation]
        for action in range(graph.actions):
            cell = situation * graph.actions + action
            if self._barred[cell]:
                continue
            onward = self.onward(situation, action)
            prize = self.prizes[cell]
            worth = max(prize, onward) + T.d * min(prize, onward)
            if worth > best:
                best, goal = worth, cell if prize >= onward else self._leading
        restart = self.restart_value()
        if self._resettable and self.reset_value() > best:
            best, goal = self.reset_value(), self._restart_goal
        endings = graph.endings[situation] - graph.chosen_resets[situation]
        if endings > 0.0:
            ended = endings / (endings + graph.visits[situation])
            if ended * restart >= (1.0 - ended) * best:
                goal = self._restart_goal
            best += ended * (restart - best)
        self._goals[situation] = goal
        self._shares[situation] = self._share(best, goal)
        return best > 1.05 * before

    def _share(self, value: float, goal: i64) -> float:
        return min(value / self.prizes[goal], 1e6) if self.prizes[goal] > 0.0 else 0.0

    def _sweep_on(self) -> bool:
        situations = self.graph.situations()
        self._sweep = (self._sweep + 1) % (2 * situations)
        if self._sweep == 0 or self._sweep == situations:
            self._leading = self._restart_goal
            value = T.gamma * self._expected(self.graph.starts, 0, -1)
            self._restart_goal = self._leading
            self._restart_share = self._share(value, self._leading)
        situation = self._sweep if self._sweep < situations else 2 * situations - 1 - self._sweep
        if self._sweep == situation and situation & 7 == self._fuel & 7:
            self._reprice(situation)
        self._fuel -= 1
        return self._back_up(situation)

    def _reprice(self, situation: i64) -> None:
        """Prizes rest on the strength, which moves."""
        for cell in range(situation * self.graph.actions, (situation + 1) * self.graph.actions):
            if not self._barred[cell]:
                self.prizes[cell] = self._prize(cell)
        self._fuel -= 2 * self.graph.actions

    def plan(self, situation: i64) -> None:
        """Sweep a little, and, if what was being pursued is gone, until values settle or the fuel runs out."""
        self._fuel = min(self._fuel + i64(T.fuel), _MOST_FUEL)
        if self._fuel > 0:
            self._sweep_on()
        self._back_up(situation)
        if self.value(situation) < T.drop * self._pursued:
            calm: i64 = 0
            while calm < self.graph.situations() and self._fuel > 0:
                calm = 0 if self._sweep_on() else calm + 1
            self._back_up(situation)
            if self._fuel <= 0:
                self._fuel = max(self._fuel, -_MOST_FUEL)
                self._pursued *= T.gamma
                return
        self._pursued = self.value(situation)

    def dump(self) -> Fields:
        return {
            "strength": self._strength.dump(),
            "prizes": packed(self.prizes),
            "barred": packed(self._barred),
            "goals": packed(self._goals),
            "shares": packed(self._shares),
            "restart_goal": self._restart_goal,
            "restart_share": self._restart_share,
            "idle_resets": self.idle_resets,
            "fuel": self._fuel,
            "sweep": self._sweep,
            "pursued": self._pursued,
        }

    def restore(self, saved: Saved) -> None:
        cells = len(self.graph.tries)
        self._strength.restore(saved.part("strength"))
        self.prizes = saved.floats("prizes", cells, 0.0, 1e6)
        self._barred = saved.integers("barred", cells, 0, 1)
        self._goals = saved.integers("goals", self.graph.situations(), 0, max(cells - 1, 0))
        self._shares = saved.floats("shares", self.graph.situations(), 0.0, 1e6)
        self._restart_goal = saved.integer("restart_goal", 0, max(cells - 1, 0))
        self._restart_share = saved.number("restart_share", 0.0, 1e6)
        self._fuel = saved.integer("fuel", -(HUGE >> 1), HUGE >> 1)
        self.idle_resets = saved.integer("idle_resets")
        self._sweep = saved.integer("sweep")
        self._pursued = saved.number("pursued")
