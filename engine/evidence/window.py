"""The latest events of all histories, kept so that new contexts and machines can learn from the past."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.events import (
    FURTHEST,
    GAP,
    START,
    action_of,
    back_of,
    history_of,
    is_event,
    pack_event,
    response_of,
)
from histree.engine.evidence.position import Position
from histree.engine.saving.fields import Fields, Saved, packed, require

_LONGEST: Final = 1 << 18


@final
class Window:
    """A ring of packed events. An event's time is the number of events before it, starts and gaps included."""

    def __init__(self, budget: i64) -> None:
        self.capacity: i64 = _LONGEST
        while 8 * self.capacity > budget:
            self.capacity >>= 1
        self.now: i64 = 0
        self._events = vec[i64]()

    def oldest(self) -> i64:
        return self.now - len(self._events)

    def slot(self, time: i64) -> i64:
        return time & (self.capacity - 1)

    def event(self, time: i64) -> i64:
        return self._events[self.slot(time)]

    def add(self, position: Position, action: i64, response: i64) -> None:
        back = self.now - position.latest
        event = pack_event(action, response, position.number, back if back <= FURTHEST else 0)
        if self.now < self.capacity:
            self._events = append(self._events, event)
        else:
            self._events[self.slot(self.now)] = event
        position.latest = self.now
        self.now += 1

    def word_before(self, time: i64, back: i64) -> i64:
        """What `Position.word(back)` was when the event at this time came."""
        oldest = self.oldest()
        event = self.event(time)
        for _ in range((back >> 1) + 1):
            if action_of(event) == START:
                return START
            time -= back_of(event)
            if back_of(event) == 0 or time < oldest:
                return GAP
            event = self.event(time)
            if action_of(event) == GAP:
                return GAP
        return action_of(event) if back & 1 else response_of(event)

    def dump(self) -> Fields:
        return {"now": self.now, "events": packed(self._events)}

    def restore(self, saved: Saved, actions: i64, responses: i64, histories: i64) -> None:
        self.now = saved.integer("now")
        self._events = saved.integers("events", min(self.now, self.capacity))
        for event in self._events:
            fits = is_event(action_of(event), response_of(event), actions, responses)
            require(fits and history_of(event) < histories, "trail")
