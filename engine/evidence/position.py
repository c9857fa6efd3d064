"""Where one history stands: its latest words. Any number of positions can share a model."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from histree.engine.evidence.events import ENDED, GAP, START, UNMASKED, UNTOLD, is_event
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.vectors import integers


@final
class Position:
    def __init__(self, number: i64, depth: i64) -> None:
        size: i64 = 4
        while size < 2 * depth + 2:
            size *= 2
        self.number = number
        self.age: i64 = 0  # steps since the episode started, or since a gap
        self.latest: i64 = -1  # the time in the window of this history's latest event
        self.mask: i64 = UNMASKED  # what the next action is chosen from
        self.ending: i64 = ENDED  # how this episode has ended, if a start comes next
        self._words = integers(size)
        self._wrap = size - 1
        self._newest: i64 = 0
        self._known: i64 = 0

    def word(self, back: i64) -> i64:
        """0 is the last response, 1 the last action, and so on. START precedes an episode, and GAP is unknown."""
        if back >= self._known:
            return GAP
        return self._words[(self._newest + back) & self._wrap]

    def advance(self, action: i64, response: i64) -> None:
        """Move past a step, or past (START, first response) or (GAP, anything)."""
        self.age += 1
        self.mask = UNMASKED
        self.ending = ENDED
        if action == START or action == GAP:
            self.age = 0
            self._known = 0
            if action == GAP:
                return
            self._push(START, START)  # so that a path that skips actions meets the start too
        self._push(action, response)

    def _push(self, action: i64, response: i64) -> None:
        self._newest = (self._newest - 2) & self._wrap
        self._words[self._newest] = response
        self._words[self._newest + 1] = action
        if self._known <= self._wrap:
            self._known += 2

    def copy(self) -> Position:
        twin = Position(self.number, 0)
        twin.age, twin.latest, twin.mask, twin.ending = self.age, self.latest, self.mask, self.ending
        twin._words, twin._wrap, twin._newest, twin._known = self._words[:], self._wrap, self._newest, self._known
        return twin

    def dump(self) -> Fields:
        words = integers(self._known)
        for back in range(self._known):
            words[back] = self.word(back)
        return {
            "age": self.age,
            "latest": self.latest,
            "mask": self.mask,
            "ending": self.ending,
            "words": packed(words),
        }

    def restore(self, saved: Saved, actions: i64, responses: i64, now: i64, masks: i64) -> None:
        self.age = saved.integer("age")
        self.latest = saved.integer("latest", -1, now - 1)
        self.mask = saved.integer("mask", 0, masks - 1)
        self.ending = saved.integer("ending", 0, UNTOLD)
        words = saved.integers("words", -1)
        require(len(words) % 2 == 0 and (self.age == 0 or (len(words) > 0 and words[0] < responses)), "position")
        for back in range(len(words) - 2, -1, -2):
            action, response = words[back + 1], words[back]
            oldest = back == len(words) - 2
            opens = oldest and action == START and response == START and back > 0 and words[back - 1] == START
            require(opens or (action != GAP and is_event(action, response, actions, responses)), "position")
            self._push(action, response)
