"""Finding the edge that is at fault when a step contradicts the hypothesis."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.learners.exact.candidates import Candidates
from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.folding import Folding
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.learners.exact.query import Query
from histree.engine.learners.exact.tree import APART, SAME

_TRUSTED: Final = 4  # occurrences of an edge, from which one step against it may be a slip and the edge no mere guess
_THIN: Final = 2  # occurrences of an edge, below which it is reopened without proof
_RECENT: Final = 7  # steps before a conflict, among which such an edge is looked for
_PLAUSIBLE: Final = 0.53  # the chance that another target needs for that
_REFILED: Final = 256  # states that the sieve looks at again after a fault
_FURTHEST: Final = 4096  # steps before a conflict that are searched


@final
class Blame:
    def __init__(self, folding: Folding, candidates: Candidates, query: Query) -> None:
        self._folding = folding
        self._tree = folding.tree
        self._hypothesis = folding.hypothesis
        self._candidates = candidates
        self._query = query
        self.suspicions = Ints()  # for each edge, how often it was reopened
        # For each fault that was proven:
        self.culprits = Ints()  # the edge
        self.exposers = Ints()  # the edge whose answer showed it
        self.witness_tops = Ints()  # the node after the culprit
        self.witness_ends = Ints()  # and that of the answer
        self._actions = Ints()
        self._nodes = Ints()
        self._guesses = Ints()
        self._nothing = Ints()

    def investigate(self, node: i64) -> bool:
        """Change an edge or ask a query, and say whether either was possible."""
        folding, tree = self._folding, self._tree
        edge = folding.edge[node]
        direct = folding.direct(edge)
        if folding.supporter(edge) == NONE:
            folding.answer_as(node)
        elif not tree.is_believed(node) or (node == direct and self._may_be_slip(node)):
            self._query.ask(node, self._nothing)
        elif direct != NONE and tree.response[direct] == tree.response[node]:
            if tree.is_believed(direct):
                folding.answer_as(direct)
            else:
                self._query.ask(direct, self._nothing)
        elif not (self._second_guess(node) or (folding.count[edge] < _THIN and self._doubts_supporter(edge))):
            return self._bisect(node)
        return True

    def _doubts_supporter(self, edge: i64) -> bool:
        """The step that gave the edge its answer may be the one that went astray."""
        return self._folding.direct(edge) == NONE and self._second_guess(self._folding.supporter(edge))

    def _may_be_slip(self, node: i64) -> bool:
        return self._tree.margin[node] < 2 and self._folding.count[self._folding.edge[node]] > _TRUSTED

    def _second_guess(self, node: i64) -> bool:
        """Reopen a recent and little used edge if another target explains everything, which costs no experiment."""
        folding, candidates = self._folding, self._candidates
        culprit: i64 = NONE
        least: i64 = _THIN
        for _ in range(i64(_RECENT)):
            node = self._tree.parent[node]
            edge = folding.edge[node]
            if edge == NONE or folding.is_placed(node):
                break
            if folding.count[edge] < least and not self._hypothesis.is_spanning(edge) and self.suspicions[edge] < 2:
                candidates.weigh(edge)
                is_explained = candidates.chance(0) > _PLAUSIBLE or candidates.best() == NONE
                candidates.futures.likelihood(folding.state[node])
                if is_explained and candidates.futures.objection != NONE and candidates.best() != folding.state[node]:
                    culprit, least = edge, folding.count[edge]
        if culprit != NONE:
            self._reopen(culprit)
        return culprit != NONE

    def _reopen(self, edge: i64) -> None:
        self.suspicions[edge] += 1
        self._folding.retarget(edge, NONE)

    def _bisect(self, node: i64) -> bool:
        """Rivest and Schapire's search: put a state's anchor in place of the way that led to it, and see if the rest
        still goes wrong. It does so at the start, and not at the end. Where that changes is a wrong edge.
        """
        folding, actions, nodes, guesses = self._folding, self._actions, self._nodes, self._guesses
        self._trace(node)
        low: i64 = 0 if self._tree.parent[nodes[0]] == NONE else -1  # a root is its own anchor
        high = guesses.size
        stride: i64 = 1  # from the end, where the queries are short and most faults lie
        while high - low > 1:
            middle = max(high - stride, (low + high) // 2)
            index = guesses[middle]
            verdict = self._query.compare(nodes[index], folding.state[nodes[index]], actions, index)
            if verdict == SAME:
                low = middle
            elif verdict == APART:
                high, stride = middle, 2 * stride if high < guesses.size else 1
            else:
                return True
        if high == guesses.size:
            return False
        index = guesses[high]
        if index == 0:
            was_placed = folding.is_placed(nodes[0])
            folding.place(nodes[0], NONE)
            return was_placed
        if low == 0 and self._may_be_slip(node):
            self._query.ask(node, self._nothing)
            return True
        edge = folding.edge[nodes[index]]
        if folding.direct(edge) == NONE:
            self._query.ask_state(folding.state[nodes[index - 1]], actions, index - 1)
            return True
        verdict = self._query.compare(folding.direct(edge), folding.state[nodes[index]], actions, index)
        if verdict == APART:
            self.culprits.push(edge)
            self.exposers.push(folding.edge[node])
            self.witness_tops.push(nodes[index])
            self.witness_ends.push(node)
            self._reopen(edge)
            self._candidates.sieve.review(_REFILED)
        return verdict != SAME

    def _trace(self, node: i64) -> None:
        """List the way to a node from where its state was last given, and the places at which it rests on a guess."""
        folding, tree, actions, nodes, guesses = self._folding, self._tree, self._actions, self._nodes, self._guesses
        actions.clear()
        nodes.clear()
        guesses.clear()
        while nodes.size == 0 or not (tree.parent[node] == NONE or folding.is_placed(node) or nodes.size > _FURTHEST):
            actions.push(tree.action[node])
            node = tree.parent[node]
            nodes.push(node)
        actions.reverse()
        nodes.reverse()
        for index in range(nodes.size):
            if index == 0 or not self._hypothesis.is_spanning(folding.edge[nodes[index]]):
                guesses.push(index)
        tree.work += 4 * nodes.size

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self.suspicions, self.culprits, self.exposers, self.witness_tops, self.witness_ends])
