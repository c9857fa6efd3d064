"""The model of observed behaviour (P1 sections 3 and 5)."""

from __future__ import annotations

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, START
from histree.engine.evidence.position import Position
from histree.engine.learners.paper.event_keys import EventKeys
from histree.engine.learners.paper.lengths import weight_bits
from histree.engine.learners.paper.pace import FEW_RESPONSES, is_due
from histree.engine.learners.paper.weights import best_weights
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.store import ROOT, TreeStore
from histree.engine.vectors import integers
from histree.engine.words.alphabets import Alphabets


@final
class ObservedTree:
    """A path is the action, then whole events, latest first. A node's level is the number of its events."""

    def __init__(self, alphabets: Alphabets, depth: i64, threshold: float) -> None:
        self.alphabets = alphabets
        self.depth = depth
        self.threshold = threshold
        self.store = TreeStore()
        self.keys = EventKeys()
        self.prunings: i64 = 0  # each one renumbers the nodes
        self.path = integers(depth + 1)  # of the latest descent
        self.length: i64 = 0

    def bytes_used(self) -> i64:
        return self.store.bytes_used() + self.keys.bytes_used()

    def visits(self, node: i64) -> i64:
        return i64(self.store.totals[node])

    def counts(self, node: i64) -> vec[i64]:
        """In the order of the node's responses, without the zeros."""
        rows = self.store.counts
        counts = vec[i64](capacity=rows.size(node))
        for slot in range(rows.first(node), rows.end(node)):
            counts = append(counts, rows.value(slot))
        return counts

    def place(self, node: i64, response: i64) -> i64:
        """A response's index in `counts(node)`, or -1."""
        slot = self.store.counts.find(node, response)
        return slot - self.store.counts.first(node) if slot >= 0 else -1

    def response_at(self, node: i64, place: i64) -> i64:
        return self.store.counts.key(self.store.counts.first(node) + place)

    def place_above(self, node: i64, place: i64, suffix: i64) -> i64:
        """Where a suffix has the response that a node has at this place. By eq. 9, it has one."""
        return self.place(suffix, self.response_at(node, place))

    def extension(self, node: i64, action: i64, response: i64) -> i64:
        """The node that has this event before a node's history, or -1."""
        key = self.keys.find(action, response)
        return self.store.child(node, key) if key >= 0 else -1

    def past(self, node: i64) -> list[tuple[int, int]]:
        """A node's events, oldest first."""
        events: list[tuple[int, int]] = []
        while self.store.parents[node] != ROOT:
            key = self.store.keys[node]
            events.append((self.keys.action(key), self.keys.response(key)))
            node = self.store.parents[node]
        return events

    def action(self, node: i64) -> i64:
        while self.store.parents[node] != ROOT:
            node = self.store.parents[node]
        return self.store.keys[node]

    def descend(self, position: Position, action: i64) -> i64:
        """Find the stored suffixes of a history. Return the longest, its state (P2 eq. 7), or -1 for a new action."""
        level: i64 = 0
        node = self.store.child(ROOT, action)
        while node >= 0:
            self.path[level] = node
            node = self.extension(node, position.word(2 * level + 1), position.word(2 * level))
            level += 1
        self.length = level
        return self.path[level - 1] if level > 0 else -1

    def grow(self, position: Position, action: i64, alphabet: i64) -> None:
        """Lengthen the latest descent by one node, if the action is new or the state is mature."""
        if self.length == 0:
            self._push(ROOT, action)
        elif self.length <= self.depth:
            state = self.path[self.length - 1]
            earlier, response = position.word(2 * self.length - 1), position.word(2 * self.length - 2)
            if earlier != GAP and response != START and self._is_mature(state, alphabet) and not self.keys.is_full():
                self._push(state, self.keys.intern(earlier, response))

    def _push(self, parent: i64, key: i64) -> None:
        self.path[self.length] = self.store.add_child(parent, key)
        self.length += 1

    def _is_mature(self, node: i64, alphabet: i64) -> bool:
        """Section 5: the responses took more bits than the threshold times the length of their best weights."""
        rows = self.store.counts
        if rows.size(node) > FEW_RESPONSES and not is_due(self.visits(node)):
            return self.store.children.size(node) > 0
        received = 0.0
        for slot in range(rows.first(node), rows.end(node)):
            received += float(rows.value(slot) * self.alphabets.word_length(rows.key(slot)))
        # The best weights are no shorter than ones, and no longer than the counts themselves.
        if received <= self.threshold * float(alphabet + 2 * rows.size(node)):
            return False
        counts = self.counts(node)
        if received > self.threshold * float(alphabet + weight_bits(counts)):
            return True
        return received > self.threshold * float(alphabet + weight_bits(best_weights(counts)))

    def keep_only(self, kept: vec[i64]) -> None:
        """Node `kept[i]` becomes node `i`, and events that no node uses lose their keys."""
        store, keys = self.store, EventKeys()
        for node in kept:
            if store.parents[node] > ROOT:
                store.keys[node] = keys.intern(self.keys.action(store.keys[node]), self.keys.response(store.keys[node]))
        self.store, self.keys = store.only(kept), keys
        self.prunings += 1

    def dump(self) -> Fields:
        return {"store": self.store.dump(), "events": packed(self.keys.events)}

    def restore(self, saved: Saved) -> None:
        self.keys.restore(saved.integers("events", -1), self.alphabets.actions, self.alphabets.responses)
        store = self.store = TreeStore.load(saved.part("store"), self.alphabets.responses)
        levels = integers(store.nodes(), -1)
        for node in range(1, store.nodes()):
            parent = store.parents[node]
            level = levels[node] = levels[parent] + 1
            keys = len(self.keys.events) if level > 0 else self.alphabets.actions
            require(level <= self.depth and store.keys[node] < keys, "tree")
            require(level < 2 or self.keys.action(store.keys[parent]) != START, "tree")
            require(0 < self.visits(node) <= self.alphabets.steps and self._covers_children(node), "tree")

    def _covers_children(self, node: i64) -> bool:
        """Eq. 9."""
        children, rows = self.store.children, self.store.counts
        if children.size(node) == 0:
            return True
        left = self.counts(node)
        for link in range(children.first(node), children.end(node)):
            for slot in range(rows.first(children.value(link)), rows.end(children.value(link))):
                place = self.place(node, rows.key(slot))
                if place < 0 or left[place] < rows.value(slot):
                    return False
                left[place] -= rows.value(slot)
        return True
