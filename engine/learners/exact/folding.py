"""The tree folded onto the hypothesis: the state of each node, and the nodes at which each edge was taken."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.hypothesis import ENTRY, RETIRED, Hypothesis
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.learners.exact.tree import Tree, is_refusal


@final
class Folding:
    """A change to an edge is spread through the tree by `settle`, a slice at a time.

    A node below an open edge or a wrong answer has no state, unless it was placed by what came before it.
    """

    def __init__(self, tree: Tree, hypothesis: Hypothesis) -> None:
        self.tree = tree
        self.hypothesis = hypothesis
        self.state = Ints()  # for each node
        self.edge = Ints()  # that led to it
        self.older = Ints()  # the occurrences of one edge are a list
        self.latest = Ints()  # for each edge, the head of that list
        self.count = Ints()
        self.conflicts = Ints()  # nodes whose response was not their edge's answer, when last looked at
        self.astray = Ints()  # those of them on the way that defines a state, which all else depends on
        self.touched = Ints()  # open edges with new occurrences
        self._newer = Ints()
        self._placed = Ints()  # for each node, the state that it has if its edge gives it none
        self._is_touched = Ints()
        self._pending = Ints()  # nodes to look at again
        self._changed = Ints()  # edges whose occurrences are to be looked at again
        self._retiring = Ints()  # states that edges may still lead to

    def cover(self) -> None:
        """Make room for the tree's new nodes."""
        while self.state.size < self.tree.size():
            self.state.push(NONE)
            self.edge.push(NONE)
            self.older.push(NONE)
            self._newer.push(NONE)
            self._placed.push(NONE)

    def add_state(self, origin: i64, anchor: i64) -> i64:
        state = self.hypothesis.add_state(origin, anchor)
        edges = self.hypothesis.edges()
        self.latest.cover(edges, NONE)
        self.count.cover(edges, 0)
        self._is_touched.cover(edges, 0)
        if origin == ENTRY:
            self._relabel(anchor, state)
        return state

    def retire(self, state: i64) -> None:
        """Take a state out, and with it those that were found from it. What led to them is decided again."""
        if self.hypothesis.is_live(state):
            self.hypothesis.origin[state] = RETIRED
            self.hypothesis.live -= 1
            self.hypothesis.edition += 1
            self._retiring.push(state)

    def direct(self, edge: i64) -> i64:
        """The occurrence of an edge that leaves its state's anchor, or NONE."""
        anchor = self.hypothesis.anchor[edge // self.hypothesis.width]
        return NONE if anchor == NONE else self.tree.child(anchor, edge % self.hypothesis.width)

    def is_conflict(self, node: i64) -> bool:
        return self.edge[node] != NONE and self.hypothesis.answer[self.edge[node]] != self.tree.response[node]

    def is_placed(self, node: i64) -> bool:
        """Whether its state does not follow from its parent's."""
        edge = self.edge[node]
        return self._placed[node] != NONE and (edge == NONE or self.hypothesis.target[edge] != self.state[node])

    def supporter(self, edge: i64) -> i64:
        """An occurrence that gave the edge's answer, or NONE."""
        node = self.latest[edge]
        while node != NONE and self.is_conflict(node):
            self.tree.work += 1
            node = self.older[node]
        return node

    def change(self, edge: i64, answer: i64, target: i64) -> None:
        hypothesis = self.hypothesis
        if hypothesis.is_spanning(edge) and target != hypothesis.target[edge]:
            self.retire(hypothesis.target[edge])
        hypothesis.set(edge, answer, target)
        self._changed.push(edge)

    def retarget(self, edge: i64, target: i64) -> None:
        self.change(edge, self.hypothesis.answer[edge], target)

    def place(self, node: i64, state: i64) -> None:
        self._placed[node] = state
        self.refresh(node)

    def touch(self, edge: i64) -> None:
        if not self._is_touched[edge]:
            self._is_touched[edge] = 1
            self.touched.push(edge)

    def next_touched(self) -> i64:
        edge = self.touched.pop()
        self._is_touched[edge] = 0
        return edge

    def is_settled(self) -> bool:
        return self._pending.size + self._changed.size + self._retiring.size == 0

    def settle(self, limit: i64) -> bool:
        """Work until the count reaches a limit, and say whether every node is up to date."""
        while not self.is_settled() and self.tree.work < limit:
            if self._retiring.size > 0:
                self._cut_off()
            elif self._pending.size > 0:
                self.refresh(self._pending.pop())
            else:
                node = self.latest[self._changed.pop()]
                while node != NONE:
                    self.tree.work += 1
                    self._pending.push(node)
                    node = self.older[node]
        return self.is_settled()

    def _cut_off(self) -> None:
        hypothesis, width = self.hypothesis, self.hypothesis.width
        while self._retiring.size > 0:
            state = self._retiring.pop()
            for edge in range(state * width, (state + 1) * width):
                self.retarget(edge, NONE)
                node = self.latest[edge]
                while node != NONE:
                    self._pending.push(self.tree.parent[node])  # it may have been placed there
                    node = self.older[node]
        for edge in range(hypothesis.edges()):
            if hypothesis.target[edge] != NONE and not hypothesis.is_live(hypothesis.target[edge]):
                self.retarget(edge, NONE)
        self.tree.work += hypothesis.edges()

    def refresh(self, node: i64) -> None:
        tree, hypothesis = self.tree, self.hypothesis
        tree.work += 6
        parent = tree.parent[node]
        source = NONE if parent == NONE else self.state[parent]
        if source != NONE and hypothesis.origin[source] == RETIRED:
            self._pending.push(parent)
            source = NONE
        edge = NONE if source == NONE else source * hypothesis.width + tree.action[node]
        if edge != self.edge[node]:
            self._unlink(node)
            self._link(node, edge)
        state = NONE if edge == NONE else hypothesis.target[edge]
        if self.is_conflict(node):
            self.conflicts.push(node)
            if hypothesis.is_spanning(edge) and hypothesis.anchor[source] == parent:
                self.astray.push(node)
            if state != NONE and hypothesis.anchor[state] != node:
                state = NONE
        elif state != NONE:
            if hypothesis.origin[state] == edge and hypothesis.anchor[source] == parent:
                hypothesis.anchor[state] = node
        elif edge != NONE and hypothesis.is_open(edge):
            self.touch(edge)
        if state == NONE and self._placed[node] != NONE and hypothesis.is_live(self._placed[node]):
            state = self._placed[node]
        if state != self.state[node]:
            self._relabel(node, state)

    def _relabel(self, node: i64, state: i64) -> None:
        self.state[node] = state
        child = self.tree.first[node]
        while child != NONE:
            self._pending.push(child)
            child = self.tree.sibling[child]

    def _link(self, node: i64, edge: i64) -> None:
        self.edge[node] = edge
        if edge == NONE:
            return
        head = self.latest[edge]
        self.older[node] = head
        self._newer[node] = NONE
        if head != NONE:
            self._newer[head] = node
        self.latest[edge] = node
        self.count[edge] += 1
        if self.hypothesis.answer[edge] == NONE:
            self.hypothesis.set(edge, self.tree.response[node], NONE)

    def _unlink(self, node: i64) -> None:
        edge = self.edge[node]
        if edge == NONE:
            return
        older, newer = self.older[node], self._newer[node]
        if older != NONE:
            self._newer[older] = newer
        if newer != NONE:
            self.older[newer] = older
        else:
            self.latest[edge] = older
        self.count[edge] -= 1
        if self.count[edge] == 0:
            self.change(edge, NONE, NONE)

    def answer_as(self, node: i64) -> None:
        """Give an edge the response of one of its occurrences."""
        hypothesis, edge, response = self.hypothesis, self.edge[node], self.tree.response[node]
        keeps = hypothesis.is_spanning(edge) and hypothesis.anchor[hypothesis.target[edge]] == node
        self.change(edge, response, hypothesis.target[edge] if keeps and not is_refusal(response) else NONE)

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self.state, self.edge, self.older, self.latest, self.count, self.conflicts, self.touched])
        carrier.lists([self.astray])
        carrier.lists([self._newer, self._placed, self._is_touched, self._pending, self._changed, self._retiring])
