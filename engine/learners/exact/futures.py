"""What followed an edge, over all its occurrences, and how well each state would explain it."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.learners.exact.folding import Folding
from histree.engine.learners.exact.ints import LARGEST, NONE, Ints
from histree.engine.vectors import floats, integers

_MOST_STEPS: Final = 256
_GLANCED: Final = 4  # occurrences of another open edge that are searched for an action
_SUREST: Final = 1e30  # keeps a product of many ratios finite
_RISK: Final = 0.12  # that an edge which was taken once leads to the wrong state
_GLANCE_RISK: Final = 0.0016  # that what lies beyond an open edge is misread
_NEGLIGIBLE: Final = 0.0021  # a likelihood that rules a state out
_SLIP: Final = 0.01  # the weight of an answer that a state does not explain, and that is not yet believed


@final
class Futures:
    """A place is where a run has got to: a state, an open edge or a node beyond one, or NONE once it is blind."""

    def __init__(self, folding: Folding) -> None:
        self._folding = folding
        self._tree = folding.tree
        self._hypothesis = folding.hypothesis
        self.edge: i64 = NONE
        self.heard: i64 = NONE  # the answer in the latest `advance`
        self.objection: i64 = NONE  # the step that the latest state could not explain
        self.is_lenient = False  # whether a state that fails may blame a little used edge on the way
        self.clash = False  # whether the same actions got different answers, which no one state explains
        self.response = integers(_MOST_STEPS + 1)
        self._size: i64 = 1  # step 0 stands for the occurrences themselves
        self._parent = integers(_MOST_STEPS + 1)
        self._action = integers(_MOST_STEPS + 1)
        self._votes = integers(_MOST_STEPS + 1)
        self._first = integers(_MOST_STEPS + 1)
        self._sibling = integers(_MOST_STEPS + 1)
        self._branch = integers(_MOST_STEPS + 1)  # the first action on the way to each step
        self._place = integers(_MOST_STEPS + 1)
        self._rarity = floats(_MOST_STEPS + 1)
        self._ratios = floats(self._hypothesis.width)  # for each branch
        self._agreement = floats(self._hypothesis.width)  # the same, with no ceiling
        self._ceilings = floats(self._hypothesis.width)
        self._used = Ints()  # for each edge, the latest run that it explained a step of
        self._run: i64 = 0
        self._crowd = 1.0  # the likely number of states, found or not
        self._queue = Ints()

    def gather(self, edge: i64, node: i64, novelty: float) -> None:
        """Take the futures of an edge, with those of one node first. The node may be NONE."""
        folding, tree, queue = self._folding, self._tree, self._queue
        self._used.cover(self._hypothesis.edges(), 0)
        self.edge, self._size, self._first[0], self.clash = edge, 1, NONE, False
        self._crowd = float(self._hypothesis.states()) / (1.0 - novelty)
        queue.clear()
        direct, other = folding.direct(edge), folding.latest[edge]
        self._enqueue(node, 0)
        self._enqueue(NONE if direct == node else direct, 0)
        for _ in range(min(folding.count[edge], _MOST_STEPS // 4)):
            if other != direct and other != node and not folding.is_conflict(other):
                self._enqueue(other, 0)
            other = folding.older[other]
        index: i64 = 0
        steps: i64 = 0
        while index < queue.size and steps < _MOST_STEPS:
            child, step = tree.first[queue[index]], queue[index + 1]
            index += 2
            while child != NONE and steps < _MOST_STEPS:
                self._enqueue(child, self._add(step, child))
                child = tree.sibling[child]
                steps += 1
        tree.work += 8 * steps + 32

    def _enqueue(self, node: i64, step: i64) -> None:
        if node != NONE:
            self._queue.push(node)
            self._queue.push(step)

    def _add(self, parent: i64, node: i64) -> i64:
        action, response = self._tree.action[node], self._tree.response[node]
        step = self._first[parent]
        while step != NONE and (self._action[step] != action or self.response[step] != response):
            self.clash = self.clash or self._action[step] == action
            step = self._sibling[step]
        if step == NONE:
            step = self._size
            self._size += 1
            self._parent[step], self._action[step], self.response[step] = parent, action, response
            self._votes[step], self._first[step], self._sibling[step] = 0, NONE, self._first[parent]
            self._first[parent] = step
            self._branch[step] = action if parent == 0 else self._branch[parent]
            self._rarity[step] = 1.0 / self._hypothesis.share(action, response)
            if parent == 0:
                # Another state may give the same first answer and go to the same state. No length of run tells.
                self._ceilings[action] = self._rarity[step] * self._crowd
        self._votes[step] += self._tree.margin[node]
        return step

    def after(self, step: i64, action: i64) -> i64:
        """The step that took an action next, or NONE. Of several, the one that was gathered first."""
        found: i64 = NONE
        step = self._first[step]
        while step != NONE:
            found = step if self._action[step] == action else found
            step = self._sibling[step]
        return found

    def likelihood(self, state: i64) -> float:
        """How much likelier the futures are from this state than from an unknown one. 0 rules it out."""
        tree, width = self._tree, self._hypothesis.width
        self._run = self._run % LARGEST + 1
        self._place[0] = state
        self.objection = NONE
        likelihood = 1.0
        slips: i64 = 0
        for step in range(1, self._size):
            tree.work += 3
            place = self._place[self._parent[step]]
            self._place[step] = NONE if place == NONE else self.advance(place, self._action[step], state)
            if self._parent[step] == 0:
                self._ratios[self._action[step]] = self._agreement[self._action[step]] = 1.0
            if place == NONE or self.heard == NONE:
                continue
            if self.heard != self.response[step]:
                self.objection = step
                slips += 1
                if self._votes[step] < tree.needed and slips <= 1 + step // 16:
                    likelihood *= _SLIP
                    continue
                likelihood *= self._risk(self._parent[step]) if self.is_lenient else 0.0
                if likelihood < _NEGLIGIBLE:
                    return 0.0
                self._place[step] = NONE
                continue
            branch = self._branch[step]
            self._agreement[branch] = min(self._agreement[branch] * self._rarity[step], _SUREST)
            if place < 0 or self._used[place * width + self._action[step]] != self._run:
                if place >= 0:
                    self._used[place * width + self._action[step]] = self._run
                ratio = min(self._ratios[branch] * self._rarity[step], self._ceilings[branch])
                likelihood = min(likelihood * ratio / self._ratios[branch], _SUREST)
                self._ratios[branch] = ratio
        return likelihood

    def _risk(self, step: i64) -> float:
        """The chance that the latest run took a wrong edge on its way to the end of a step."""
        risk = 0.0
        while step > 0:
            place = self._place[self._parent[step]]
            edge = place * self._hypothesis.width + self._action[step]
            if place < 0 or self._hypothesis.target[edge] == NONE:
                risk += _GLANCE_RISK
            elif not self._hypothesis.is_spanning(edge):
                count = float(max(self._folding.count[edge], 1))
                risk += _RISK / (count * count)
            step = self._parent[step]
        return min(risk, 0.5)

    def would_add(self, place: i64, action: i64, branch: i64) -> bool:
        """Whether one more step of the latest state's run could add to its likelihood. `branch` began the run."""
        if place >= 0 and self._used[place * self._hypothesis.width + action] == self._run:
            return False
        if branch == NONE:
            return self.after(0, action) == NONE or self._ratios[action] < self._ceilings[action]
        return self.after(0, branch) != NONE and self._ratios[branch] < self._ceilings[branch]

    def convergence(self, branch: i64) -> float:
        """The chance that an unknown state, if it answered a branch as the latest state did, ended where that does."""
        if self.after(0, branch) == NONE:
            return 0.0
        return 1.0 - 1.0 / (1.0 + self._agreement[branch] / self._ceilings[branch])

    def path(self, step: i64, actions: Ints) -> None:
        first = actions.size
        while step > 0:
            actions.push(self._action[step])
            step = self._parent[step]
        actions.reverse(first)

    def advance(self, place: i64, action: i64, candidate: i64) -> i64:
        """The next place, if the edge in question leads to `candidate`. The answer on the way is left in `heard`.

        With NONE for the candidate, that edge is like any other.
        """
        hypothesis, folding, tree = self._hypothesis, self._folding, self._tree
        if place >= 0:
            edge = place * hypothesis.width + action
            self.heard = hypothesis.answer[edge]
            if edge == self.edge and candidate != NONE:
                return candidate
            target = hypothesis.target[edge]
            return target if target != NONE or self.heard == NONE else -2 - 2 * edge
        child: i64 = NONE
        if place & 1:
            child = tree.child((-3 - place) >> 1, action)
        else:
            node = folding.latest[(-2 - place) >> 1]
            for _ in range(i64(_GLANCED)):
                if node == NONE or child != NONE:
                    break
                child = NONE if folding.is_conflict(node) else tree.child(node, action)
                node = folding.older[node]
                tree.work += 3
        self.heard = NONE if child == NONE else tree.response[child]
        if child == NONE:
            return NONE
        return folding.state[child] if folding.state[child] != NONE else -3 - 2 * child
