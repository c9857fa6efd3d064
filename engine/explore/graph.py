"""The situations that the explorer has been in, and where each action led from them."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.rows import MAX_KEY, Rows
from histree.engine.saving.fields import Fields, Saved, packed, require

UNKNOWN: Final = 0  # the situation before any response, and of all for which there is no room
_CELL_BYTES: Final = 48


@final
class Graph:
    """A situation is a state of the machine together with the last response. A cell is a situation and an action."""

    def __init__(self, actions: i64, budget: i64) -> None:
        self.actions = actions
        self.successors = Rows()  # for each cell, how often each situation followed
        self.tries = vec[float]()  # for each cell
        self.visits = vec[float]()  # for each situation, the steps taken from it
        self.endings = vec[float]()  # for each situation, the episodes that the world ended there
        self.starts = Rows()  # one row: how often each situation began an episode
        self.starts.add_row()
        self._numbers = Rows()  # for each state of the machine, the situation of each response
        self._budget = budget
        self._add_situation()

    def situations(self) -> i64:
        return len(self.visits)

    def _has_room(self) -> bool:
        return _CELL_BYTES * len(self.tries) + self.successors.bytes_used() < self._budget

    def situation(self, state: i64, response: i64) -> i64:
        while self._numbers.rows() <= state:
            self._numbers.add_row()
        situation = self._numbers.get(state, response, UNKNOWN)
        if situation == UNKNOWN and self._has_room() and self.situations() < MAX_KEY:
            situation = self._add_situation()
            self._numbers.put(state, response, situation)
        return situation

    def _add_situation(self) -> i64:
        for _ in range(self.actions):
            self.successors.add_row()
            self.tries = append(self.tries, 0.0)
        self.endings = append(self.endings, 0.0)
        self.visits = append(self.visits, 0.0)
        return self.situations() - 1

    def record(self, cell: i64, successor: i64) -> i64:
        """Count a step, and return how often it had this successor before."""
        self.tries[cell] += 1.0
        self.visits[cell // self.actions] += 1.0
        if self._has_room() or self.successors.find(cell, successor) >= 0:
            return self.successors.add(cell, successor, 1)
        return 0

    def begin(self, before: i64, situation: i64) -> None:
        """Count the start of an episode."""
        self.starts.add(0, situation, 1)
        if before != UNKNOWN:
            self.endings[before] += 1.0

    def chance_of_ending(self, situation: i64) -> float:
        """How often the world has ended the episode here."""
        endings = self.endings[situation]
        return endings / (endings + self.visits[situation]) if endings > 0.0 else 0.0

    def dump(self) -> Fields:
        return {
            "successors": self.successors.dump(),
            "tries": packed(self.tries),
            "visits": packed(self.visits),
            "endings": packed(self.endings),
            "starts": self.starts.dump(),
            "numbers": self._numbers.dump(),
        }

    def restore(self, saved: Saved) -> None:
        self.visits = saved.floats("visits", -1, 0.0, 1e18)
        situations = self.situations()
        require(situations > 0, "plan")
        self.endings = saved.floats("endings", situations, 0.0, 1e18)
        self.tries = saved.floats("tries", situations * self.actions, 0.0, 1e18)
        self.successors = Rows.load(saved.part("successors"), len(self.tries), situations)
        self.starts = Rows.load(saved.part("starts"), 1, situations)
        self._numbers = Rows.load(saved.part("numbers"), -1, MAX_KEY, 1, situations - 1)
