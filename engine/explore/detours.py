"""Experiments that a plan cannot suggest, because they test whether its situations are the world's states."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.events import GAP
from histree.engine.saving import Fields, Saved, packed
from histree.engine.trail import Trail
from histree.engine.tune import T

NO_DETOUR: Final = -1


@final
class Detours:
    """One history's walks and rehearsals.

    A walk is a run of random actions. A rehearsal repeats the actions that led up to a surprise, each time with one
    of them left out, which shows the ones that matter.
    """

    def __init__(self, chance: Chance) -> None:
        self.drought: i64 = 0  # steps since a planned experiment was reached
        self._chance = chance
        self._walk: i64 = 0  # steps left
        self._script = vec[i64]()  # actions, oldest first
        self._hoped: i64 = 0  # the response that should follow them
        self._cue: i64 = 0  # the next action of the script
        self._left_out: i64 = -1
        self._takes: i64 = 0  # rehearsals left
        self._failures: i64 = 0

    def walk(self, steps: i64) -> None:
        self._walk = steps
        self.drought = 0

    def rehearse(self, trail: Trail, time: i64, action: i64, response: i64) -> None:
        """Take up the surprising step at this time, unless busy with another."""
        if self._takes > 0:
            return
        latest_first = vec[i64]([action])
        while len(latest_first) < i64(T.script) and action < GAP:
            action = trail.word_before(time, 2 * len(latest_first) - 1)
            if action != GAP:
                latest_first = append(latest_first, action)
        self._script = vec[i64]([latest_first[index] for index in range(len(latest_first) - 1, -1, -1)])
        self._hoped = response
        self._cue, self._left_out, self._takes, self._failures = 0, -1, i64(T.takes), 0

    def hear(self, response: i64) -> None:
        """The response to this history's latest action."""
        if self._takes == 0 or self._cue < len(self._script):
            return
        self._takes -= 1
        if response == self._hoped:
            self._failures = 0
            script, left_out = self._script, self._left_out
            self._script = vec[i64]([script[index] for index in range(len(script)) if index != left_out])
        else:
            self._failures += 1
        if len(self._script) < 2 or (self._failures > 0 and self._left_out < 0):
            self._takes = 0  # it was chance, or it needs more than the script holds
        self._cue = 0
        self._left_out = -1 if self._failures > 0 else self._chance.below(max(len(self._script) - 1, 1))

    def next_action(self, allowed: vec[i64], may_reset: bool) -> i64:
        if self._takes > 0:
            self._cue += 1 if self._cue == self._left_out else 0
            if self._cue < len(self._script):
                action = self._script[self._cue]
                self._cue += 1
                if action in allowed or (action > GAP and may_reset):
                    return action
            self._takes = 0
        if self._walk > 0:
            self._walk -= 1
            return allowed[self._chance.below(len(allowed))]
        return NO_DETOUR

    def dump(self) -> Fields:
        numbers = vec[i64](
            [self.drought, self._walk, self._hoped, self._cue, self._left_out, self._takes, self._failures]
        )
        return {"script": packed(self._script), "numbers": packed(numbers)}

    def restore(self, saved: Saved) -> None:
        self._script = saved.integers("script", -1, 0, GAP + 1)
        numbers = saved.integers("numbers", 7, -1)
        self.drought, self._walk, self._hoped, self._cue = numbers[0], numbers[1], numbers[2], max(numbers[3], 0)
        self._left_out, self._takes, self._failures = numbers[4], numbers[5], numbers[6]
