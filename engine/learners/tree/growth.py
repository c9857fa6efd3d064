"""Where the tree grows, with no threshold, and what it drops at the memory bound."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.code_length import log2, response_bits
from histree.engine.concentrations import kind_of
from histree.engine.evidence.events import GAP, START, action_of, response_of
from histree.engine.evidence.position import Position
from histree.engine.evidence.window import Window
from histree.engine.learners.tree.weighting import LONG_RUN, PROVEN, WeightedTree
from histree.engine.rows import Rows
from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.store import ROOT
from histree.engine.vectors import floats, integers

_MOST_REPLAYED: Final = 4096  # events for one extension, which bounds the time of a step
_ALWAYS_TUNED: Final = 2048  # steps; after them the concentrations move slowly, and a sample will do
_NODE_BITS: Final = 8.0  # about what naming a node costs, so the tree need not wait for the square root while small
_NODES_PER_BIT: Final = 256.0  # the price rises, or noise would grow the tree in proportion to the steps
_LOTS: Final = 256  # each step draws one, which says whether it is in a sample
_NODE_BYTES: Final = 24  # beside the store's


@final
class Growth:
    """The square-root rule.

    On each path, the first node whose split is not proven is the MDL context. A leaf at or below it is extended once
    it has spent the square root of the bits that the context has spent. So the search looks ever deeper, as a world
    like parity needs, while the nodes that explain nothing grow only as the square root of the data.
    While the tree is small, a leaf may instead pay for naming a node: 8 bits, and one more for each 256 nodes.
    A leaf with a single response has nothing to explain. New nodes are filled from the window.
    """

    def __init__(self, tree: WeightedTree, window: Window, budget: i64) -> None:
        self.tree = tree
        self._window = window
        self.budget = budget
        self._spent = floats(1)  # bits, for each node
        self._latest = integers(1, -1)  # for each leaf, the time of its latest event
        self._earlier = vec[i64]()  # beside each event of the window, the time of its leaf's previous one

    def observe(self, position: Position, action: i64, response: i64, prior: float) -> float:
        """Teach the tree a step, grow it, and return the probability that the step had."""
        steps = self.tree.alphabets.steps
        lot = _lot(steps)
        # The share of steps that resting subtrees see falls from a half to a sixteenth.
        sampled = lot < _LOTS // 16 or lot * steps < _LOTS * LONG_RUN // 2
        probability = self.tree.observe(position, action, response, prior, sampled)
        if lot == 0 or lot * steps < _LOTS * _ALWAYS_TUNED:  # always within the sample
            self.tree.tune(response, prior)
        self._charge(position, 0.0 - log2(probability))
        return probability

    def _charge(self, position: Position, bits: float) -> None:
        tree = self.tree
        if tree.store.nodes() > len(self._spent):
            self._cover_new_nodes()
        context: i64 = -1
        for level in range(tree.first, tree.length):
            node = tree.path[level]
            self._spent[node] += bits
            if context < 0 and tree.odds[node] > PROVEN:
                context = node
        level = tree.length - 1
        leaf = tree.path[level]
        if tree.store.children.size(leaf) == 0:
            self._chain(leaf, self._window.now - 1)
            while self._is_due(leaf, level, context):
                self._extend(leaf, level)
                leaf = tree.store.child(leaf, tree.key_below(position, level))
                level += 1
                if leaf < 0:
                    break
                tree.path[level] = leaf
        if tree.store.bytes_used() + _NODE_BYTES * tree.store.nodes() > self.budget:
            self._prune()

    def _is_due(self, leaf: i64, level: i64, context: i64) -> bool:
        store = self.tree.store
        spent = self._spent[leaf]
        earned = spent * spent >= self._spent[context] or spent >= _NODE_BITS + float(store.nodes()) / _NODES_PER_BIT
        if not earned or level + 1 == self.tree.levels:
            return False
        return store.counts.size(leaf) > 1 and store.keys[leaf] != START and store.keys[leaf] != GAP

    def _cover_new_nodes(self) -> None:
        while len(self._spent) < self.tree.store.nodes():
            self._spent = append(self._spent, 0.0)
            self._latest = append(self._latest, -1)

    def _chain(self, leaf: i64, time: i64) -> None:
        slot = self._window.slot(time)
        while len(self._earlier) <= slot:
            self._earlier = append(self._earlier, -1)
        self._earlier[slot] = self._latest[leaf]
        self._latest[leaf] = time

    def _times_of(self, leaf: i64) -> vec[i64]:
        """Latest first."""
        times = vec[i64]()
        time = self._latest[leaf]
        while time >= self._window.oldest() and len(times) < _MOST_REPLAYED:
            if self._window.slot(time) >= len(self._earlier) or action_of(self._window.event(time)) >= GAP:
                break  # only in a saved model that was tampered with
            times = append(times, time)
            time = self._earlier[self._window.slot(time)]
        return times

    def _extend(self, leaf: i64, level: i64) -> None:
        """Give a leaf children, and replay its events to them and to a blank copy of itself, for fair odds."""
        tree = self.tree
        store = tree.store
        times = self._times_of(leaf)
        above = store.parents[leaf]
        blank = Rows()
        blank.add_row()
        gain = 0.0
        for index in range(len(times)):
            time = times[len(times) - 1 - index]
            response = response_of(self._window.event(time))
            prior = tree.alphabets.prior(response)
            parent = (
                prior if level == 0 else (float(store.count(above, response)) + prior) / (store.totals[above] + 1.0)
            )
            kind = kind_of(level, blank.size(0))
            own = tree.estimate(kind, float(blank.add(0, response, 1)), float(index), prior, parent)
            key = self._window.word_before(time, level * tree.stride)
            child = tree.child_or_new(leaf, key)
            total = store.totals[child]
            kind = kind_of(level + 1, store.counts.size(child))
            deeper = tree.estimate(kind, float(store.record(child, response)), total, prior, own)
            self._cover_new_nodes()
            if key != GAP:
                gain += log2(deeper / own)
                self._spent[child] -= log2(deeper)
                self._chain(child, time)
        self._latest[leaf] = -1
        self._credit(level, math.pow(2.0, max(-100.0, min(gain, 100.0))))

    def _credit(self, level: i64, factor: float) -> None:
        """What lies below the path's node at this level became `factor` times as likely: tell the nodes above."""
        tree = self.tree
        while level >= 0:
            odds = tree.odds[tree.path[level]]
            tree.set_odds(tree.path[level], odds / factor)
            factor = (odds + factor) / (odds + 1.0)
            level -= 1

    def _prune(self) -> None:
        """Free half of the budget. A node's use is its visits, and far less if no proven split leads to it."""
        tree = self.tree
        store = tree.store
        usefulness = floats(store.nodes(), 1e18)
        for node in range(1, store.nodes()):
            parent = store.parents[node]
            proven = parent == 0 or tree.odds[parent] <= PROVEN
            usefulness[node] = min(usefulness[parent], store.totals[node] * (64.0 if proven else 1.0))
        kept = store.most_useful(usefulness, self.budget // 2, _NODE_BYTES)
        tree.keep_only(kept)
        spent = floats(len(kept))
        for node in range(len(kept)):
            if tree.store.children.size(node) > 0 or store.children.size(kept[node]) == 0:
                spent[node] = self._spent[kept[node]]  # the others must earn their children again
        self._spent = spent
        self._latest = vec[i64]([self._latest[node] for node in kept])

    def dump(self) -> Fields:
        return {
            "spent": packed(self._spent),
            "latest": packed(self._latest),
            "earlier": packed(self._earlier),
            "to_prior": self.tree.to_prior.dump_work(),
            "to_parent": self.tree.to_parent.dump_work(),
        }

    def restore(self, work: Saved | None) -> None:
        """The tree is restored already. With no working state, a node has spent what its counts cost."""
        tree = self.tree
        nodes = tree.store.nodes()
        if work is None:
            self._spent = vec[float]([self._cost_of(node) for node in range(nodes)])
            self._latest = integers(nodes, -1)
            return
        self._spent = work.floats("spent", nodes, -1.0)
        self._earlier = work.integers("earlier", -1, -1, self._window.now - 1)
        self._latest = work.integers("latest", nodes, -1, self._window.now - 1)
        tree.to_prior.restore_work(work.part("to_prior"))
        tree.to_parent.restore_work(work.part("to_parent"))

    def _cost_of(self, node: i64) -> float:
        """A leaf has to earn its children afresh, since they are filled from the events that it sees from now on."""
        store = self.tree.store
        if store.children.size(node) == 0 and node != ROOT and store.parents[node] != ROOT:
            return 0.0
        counts = vec[float]([float(count) for count in store.counts.as_dict(node).values()])
        return response_bits(counts, len(counts), float(max(self.tree.alphabets.responses, 1)))


def _lot(steps: i64) -> i64:
    """A number below _LOTS that looks random, so that no period of the world lines up with the sample."""
    mixed = (steps & 0x3FFFFFFF) * 0x9E3779B1 & 0x3FFFFFFF
    return ((mixed ^ mixed >> 15) * 0x85EBCA6B >> 22) & (_LOTS - 1)
