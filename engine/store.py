"""The one tree store: nodes that are integers, each with children by key and counts by response."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.rows import MAX_KEY, Rows
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.vectors import floats, integers

ROOT: Final = 0


@final
class TreeStore:
    """The root is the empty context, and its children are keyed by action. A child's number exceeds its parent's."""

    def __init__(self) -> None:
        self.children = Rows()
        self.counts = Rows()
        self.parents = vec[i64]()
        self.keys = vec[i64]()
        self.totals = vec[float]()  # floats, since their only use is in arithmetic on probabilities
        self._add_node(-1, 0)

    def nodes(self) -> i64:
        return len(self.parents)

    def bytes_used(self) -> i64:
        return 24 * self.nodes() + self.children.bytes_used() + self.counts.bytes_used()

    def child(self, node: i64, key: i64) -> i64:
        """-1 where there is none."""
        return self.children.get(node, key, -1)

    def add_child(self, parent: i64, key: i64) -> i64:
        node = self._add_node(parent, key)
        self.children.add(parent, key, node)
        return node

    def count(self, node: i64, response: i64) -> i64:
        return self.counts.get(node, response, 0)

    def record(self, node: i64, response: i64) -> i64:
        """Count one response, and return its count beforehand."""
        self.totals[node] += 1.0
        return self.counts.add(node, response, 1)

    def _add_node(self, parent: i64, key: i64) -> i64:
        self.parents = append(self.parents, parent)
        self.keys = append(self.keys, key)
        self.totals = append(self.totals, 0.0)
        self.children.add_row()
        return self.counts.add_row()

    def most_useful(self, usefulness: vec[float], budget: i64, extra: i64) -> vec[i64]:
        """The most useful nodes that fit in `budget` bytes, at `extra` more for each, in order and with the root.

        No node may be more useful than its parent.
        """
        low = 0.0
        high = 1e18
        for _ in range(16):  # bisects the logarithm of the least usefulness that stays
            middle = math.sqrt((low + 1.0) * (high + 1.0)) - 1.0
            size: i64 = 0
            for node in range(1, self.nodes()):
                if usefulness[node] >= middle:
                    size += 56 + extra + 16 * self.counts.size(node)
            if size > budget:
                low = middle
            else:
                high = middle
        return vec[i64]([node for node in range(self.nodes()) if node == ROOT or usefulness[node] >= high])

    def only(self, kept: vec[i64]) -> TreeStore:
        """A store in which node `kept[i]` has become node `i`."""
        store = TreeStore()
        renumbered = integers(self.nodes())
        for index in range(1, len(kept)):
            node = kept[index]
            renumbered[node] = store.add_child(renumbered[self.parents[node]], self.keys[node])
            store.totals[index] = self.totals[node]
            for slot in range(self.counts.first(node), self.counts.end(node)):
                store.counts.add(index, self.counts.key(slot), self.counts.value(slot))
        return store

    def dump(self) -> Fields:
        return {"children": self.children.dump(), "counts": self.counts.dump()}

    @staticmethod
    def load(saved: Saved, responses: i64) -> TreeStore:
        """The owner checks the keys, whose meaning only it knows."""
        store = TreeStore()
        counts = store.counts = Rows.load(saved.part("counts"), -1, responses)
        nodes = counts.rows()
        require(nodes > 0, "tree")
        children = store.children = Rows.load(saved.part("children"), nodes, MAX_KEY + 1, 1, nodes - 1)
        store.parents = integers(nodes, -1)
        store.keys = integers(nodes)
        store.totals = floats(nodes)
        for node in range(nodes):
            require(node == ROOT or store.parents[node] >= 0, "tree")
            for slot in range(children.first(node), children.end(node)):
                child = children.value(slot)
                require(child > node and store.parents[child] < 0, "tree")
                store.parents[child] = node
                store.keys[child] = children.key(slot)
            store.totals[node] = float(counts.total(node))
        return store
