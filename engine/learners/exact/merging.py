"""A deterministic machine that agrees with a record, by evidence-driven state merging. It asks no question."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import GAP, MAX_HISTORIES, START, action_of, history_of, response_of
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.learners.exact.table import Table
from histree.engine.learners.exact.tree import Tree
from histree.engine.vectors import integers

_MERGED: Final = -2
_FEW_TRIED: Final = 16  # states
_WORK_PER_NODE: Final = 100
_LEAST_WORK: Final = 2_000_000


@final
class Merging:
    """Nodes are merged into states, the most visited first. An edge goes where a guide says, if the record lets it.

    So a guide that is right but for one counterexample comes back with a few states added along that.
    """

    def __init__(self, guide: Table, width: i64) -> None:
        self._guide = guide
        self._width = width
        self.steps: i64 = 0
        self.repeats: i64 = 0  # steps that went the way of an earlier episode
        self._tree = Tree()  # a node's margin is its visits, and the lists of children are spliced as nodes merge
        self._roots: dict[int, int] = {}  # for each first response
        self._loose = Ints()  # the nodes that follow a gap
        self._homes = Ints()  # and those that follow the landmark
        self._into = Ints()  # for each node, the one that it was merged into, or NONE
        self._state = Ints()  # for each node, if it stands for a state
        self._nodes = Ints()  # for each state
        self._likes = Ints()  # for each state, the guide's state that it is like, or NONE
        self._firsts = integers(guide.states, NONE)  # for each of the guide's, the first state that is like it
        self._usual: dict[int, int] = {}  # for each action and response, where they led last, or NONE for a loop
        self._fringe = Ints()  # pairs of a state and a child of its node
        self._pairs = Ints()
        self._moves = Ints()  # what the latest fold did
        self._most_work: i64 = 0

    def read(self, archive: Archive, capacity: i64) -> bool:
        """Say whether the same actions always got the same answers. Of a long record, the middle is left out."""
        tree, landmark = self._tree, self._guide.landmark
        places, matches = integers(MAX_HISTORIES, NONE), integers(MAX_HISTORIES)
        time: i64 = 0
        while time < archive.now:
            if capacity // 2 <= time < archive.now - capacity // 2:
                time, places = archive.now - capacity // 2, integers(MAX_HISTORIES, NONE)
            time = archive.first_kept(time)
            for event in archive.stretch(time):
                time += 1
                history, action, response = history_of(event), action_of(event), response_of(event)
                if action == START and landmark.size() == 0:
                    if response not in self._roots:
                        self._roots[response] = tree.add(NONE, 0, 0)
                    places[history] = self._roots[response]
                elif action >= GAP:
                    places[history] = NONE
                else:
                    places[history] = self._step(places[history], action, response)
                    if tree.response[places[history]] != response:
                        return False
                matches[history] = landmark.advance(matches[history], action, response)
                if 0 < matches[history] == landmark.size() and places[history] != NONE:
                    self._homes.push(places[history])
        return True

    def _step(self, node: i64, action: i64, response: i64) -> i64:
        tree = self._tree
        if node == NONE:
            node = tree.add(NONE, 0, 0)
            self._loose.push(node)
        self.steps += 1
        child = tree.child(node, action)
        if child == NONE:
            return tree.add(node, action, response)
        tree.margin[child] += 1
        self.repeats += 1
        return child

    def table(self, most_states: i64, is_needed: bool) -> Table | None:
        """None if that takes too many states. Past a bound on its work it gives up, or if needed merges less well."""
        tree, guide, homes = self._tree, self._guide, self._homes
        self._into.cover(tree.size(), NONE)
        self._state.cover(tree.size(), NONE)
        self._most_work = _LEAST_WORK + _WORK_PER_NODE * tree.size()
        for index in range(1, homes.size):
            if self._fold(homes[0], homes[index]) < 0:
                return None
        if homes.size > 0:
            self._promote(self._find(homes[0]), guide.start(0))
        for response, root in self._roots.items():
            self._settle(root, guide.start(response), NONE)
        while self._nodes.size <= most_states and (is_needed or tree.work < self._most_work):
            if self._fringe.size > 0:
                self._advance()
            elif self._loose.size > 0 and self._nodes.size > 0:
                self._settle(self._loose.pop(), NONE, NONE)
            else:
                return self._filled() if self._nodes.size > 0 else None
        return None

    def _advance(self) -> None:
        """Settle the most visited quarter of the fringe."""
        tree, fringe, guide = self._tree, self._fringe, self._guide
        ranked = sorted(
            [(-tree.margin[self._find(fringe[at + 1])], fringe[at + 1], fringe[at]) for at in range(0, fringe.size, 2)]
        )
        tree.work += 8 * len(ranked)
        fringe.clear()
        for rank, (_, child, state) in enumerate(ranked):
            if 4 * rank >= len(ranked):
                fringe.push(state)
                fringe.push(child)
                continue
            edge, event = (
                guide.edge(self._likes[state], tree.action[child]),
                tree.action[child] << 20 | tree.response[child],
            )
            usual = self._usual.get(event, NONE)
            like = NONE if edge == NONE or guide.answer[edge] != tree.response[child] else guide.target[edge]
            target = self._settle(child, like, state if usual == NONE else usual)
            self._usual[event] = NONE if target == state else target

    def _settle(self, node: i64, like: i64, guess: i64) -> i64:
        """Merge a node into a state, or else make it one, and return that."""
        node = self._find(node)
        if self._state[node] != NONE:
            return self._state[node]
        if like != NONE and self._firsts[like] == NONE:
            return self._promote(node, like)
        if like != NONE and self._merge(self._firsts[like], node):
            return self._firsts[like]
        state = self._best_state(node, guess)
        return state if state != NONE and self._merge(state, node) else self._promote(node, like)

    def _best_state(self, node: i64, guess: i64) -> i64:
        """The one with the most steps in common, or once half of the work is spent, the first that fits."""
        best: i64 = NONE
        most: i64 = -1
        is_late = self._tree.work > self._most_work
        for index in range(min(self._nodes.size, _FEW_TRIED) if is_late else self._nodes.size):
            state = (max(guess, 0) + index) % self._nodes.size
            score = self._fold(self._nodes[state], node)
            self._undo()
            if score > most:
                best, most = state, score
            if best != NONE and (self._tree.first[node] == NONE or 2 * self._tree.work > self._most_work):
                break
        return best

    def _promote(self, node: i64, like: i64) -> i64:
        state = self._state[node] = self._nodes.size
        self._nodes.push(node)
        self._likes.push(like)
        if like != NONE and self._firsts[like] == NONE:
            self._firsts[like] = state
        child = self._tree.first[node]
        while child != NONE:
            self._fringe.push(state)
            self._fringe.push(child)
            child = self._tree.sibling[child]
        return state

    def _merge(self, state: i64, node: i64) -> bool:
        if self._fold(self._nodes[state], node) < 0:
            self._undo()
            return False
        moves = self._moves
        for at in range(0, moves.size, 3):
            if moves[at + 2] != _MERGED and self._state[moves[at]] != NONE:
                self._fringe.push(self._state[moves[at]])
                self._fringe.push(moves[at + 1])
        return True

    def _find(self, node: i64) -> i64:
        while self._into[node] != NONE:
            node = self._into[node]
        return node

    def _fold(self, kept: i64, lost: i64) -> i64:
        """Merge two nodes, and all that follows from that. Return the steps that agreed, or -1 if one did not."""
        tree, pairs = self._tree, self._pairs
        self._moves.clear()
        pairs.clear()
        pairs.push(kept)
        pairs.push(lost)
        at: i64 = 0
        while at < pairs.size:
            kept, lost = self._find(pairs[at]), self._find(pairs[at + 1])
            at += 2
            if kept == lost:
                continue
            if self._state[lost] != NONE and self._state[kept] != NONE:
                return -1
            if self._state[lost] != NONE or (self._state[kept] == NONE and tree.margin[lost] > tree.margin[kept]):
                kept, lost = lost, kept
            if not self._join(kept, lost):
                return -1
        return pairs.size // 2 - 1

    def _join(self, kept: i64, lost: i64) -> bool:
        tree = self._tree
        self._into[lost] = kept
        tree.margin[kept] += tree.margin[lost]
        self._note(kept, lost, _MERGED)
        child = tree.first[lost]
        while child != NONE:
            tree.work += 4
            following, twin = tree.sibling[child], tree.child(kept, tree.action[child])
            if twin == NONE:
                self._note(kept, child, following)
                tree.sibling[child] = tree.first[kept]
                tree.first[kept] = child
            elif tree.response[twin] != tree.response[child]:
                return False
            else:
                self._pairs.push(twin)
                self._pairs.push(child)
            child = following
        return True

    def _note(self, kept: i64, node: i64, sibling: i64) -> None:
        """That a node was merged, or else moved under another from before this sibling."""
        self._moves.push(kept)
        self._moves.push(node)
        self._moves.push(sibling)

    def _undo(self) -> None:
        tree, moves = self._tree, self._moves
        while moves.size > 0:
            sibling = moves.pop()
            node = moves.pop()
            kept = moves.pop()
            if sibling == _MERGED:
                self._into[node] = NONE
                tree.margin[kept] -= tree.margin[node]
            else:
                tree.first[kept] = tree.sibling[node]
                tree.sibling[node] = sibling

    def _filled(self) -> Table:
        tree = self._tree
        table = Table(self._nodes.size, self._width, self._guide.landmark)
        for response, root in self._roots.items():
            table.starts.put(0, response, self._state[self._find(root)])
        for state in range(table.states):
            child = tree.first[self._nodes[state]]
            while child != NONE:
                edge = state * self._width + tree.action[child]
                table.answer[edge], table.target[edge] = tree.response[child], self._state[self._find(child)]
                child = tree.sibling[child]
        return table
