"""Events numbered as they enter the tree, since an action and a response together are too wide for a key."""

from __future__ import annotations

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, START, action_of, is_event, pack_event, response_of
from histree.engine.rows import MAX_KEY, Rows
from histree.engine.saving.fields import require


@final
class EventKeys:
    def __init__(self) -> None:
        self.events = vec[i64]()  # for each key
        self._keys = Rows()  # by response, in one row for the starts of episodes and then one for each action
        self._keys.add_row()

    def bytes_used(self) -> i64:
        return 24 * len(self.events)

    def is_full(self) -> bool:
        return len(self.events) > MAX_KEY

    def has_starts(self) -> bool:
        return self._keys.size(0) > 0

    def action(self, key: i64) -> i64:
        return action_of(self.events[key])

    def response(self, key: i64) -> i64:
        return response_of(self.events[key])

    def find(self, action: i64, response: i64) -> i64:
        """-1 where there is none."""
        row = _row(action)
        return self._keys.get(row, response, -1) if row < self._keys.rows() else -1

    def intern(self, action: i64, response: i64) -> i64:
        key = self.find(action, response)
        if key < 0:
            key = len(self.events)
            while self._keys.rows() <= _row(action):
                self._keys.add_row()
            self._keys.put(_row(action), response, key)
            self.events = append(self.events, pack_event(action, response, 0, 0))
        return key

    def restore(self, events: vec[i64], actions: i64, responses: i64) -> None:
        for event in events:
            action, response = action_of(event), response_of(event)
            require(action != GAP and is_event(action, response, actions, responses), "list of events")
            require(self.find(action, response) < 0 and not self.is_full(), "list of events")
            self.intern(action, response)


def _row(action: i64) -> i64:
    return 0 if action == START else action + 1
