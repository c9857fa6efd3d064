"""Tracking the MDL model (P1 section 6): after each step, make the changes on its path that shorten eq. 13."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.learners.paper.expected import ExpectedTree, Member
from histree.engine.learners.paper.lengths import data_bits, weight_bits
from histree.engine.learners.paper.pace import is_due
from histree.engine.learners.paper.weights import best_weights
from histree.engine.store import ROOT

_TIE: Final = 1e-6  # bits; a tie goes to the shorter model
_REACH: Final = 16.0  # a change is worked out in full once its estimate from entropies is within so many bits of paying


@final
class Tracker:
    def __init__(self, tree: ExpectedTree) -> None:
        self.tree = tree
        self._observed = tree.observed

    def learn(self, response: i64, owner_level: i64) -> None:
        """Count a response along the latest descent, whose last owner is at this level, and revise the model."""
        tree, path = self.tree, self._observed.path
        if owner_level < 0:
            tree.count(response, owner_level)
            self.refit(tree.join(path[0]))
            return
        owner = tree.members[path[owner_level]]
        weight = owner.weight
        tree.count(response, owner_level)
        if is_due(owner.visits):
            self.refit(owner)
            self._try_demoting(owner)
        elif owner.weight != weight:
            self._merge_twins(owner)
        if len(owner.residual) > 1 or not owner.owns():
            while self._promote_shortest():
                for level in range(self._observed.length - 1, 0, -1):
                    if path[level] in tree.members:
                        self._try_demoting(tree.members[path[level]])

    def refit(self, member: Member) -> None:
        weights = best_weights(member.residual)
        if weights != member.weights:
            self.tree.reweigh(member, weights)
            self._merge_twins(member)

    def refit_all(self) -> None:
        owners = self.tree.owners()
        for owner in owners:
            self.tree.reweigh(owner, best_weights(owner.residual))
        for owner in owners:
            self._merge_twins(owner)

    def _promote_shortest(self) -> bool:
        """Give weights to the shortest context past the last owner for which that pays, if there is one."""
        tree, observed = self.tree, self._observed
        first = tree.owner_level() + 1
        owner = tree.members[observed.path[first - 1]]
        parent: Member | None = owner
        structure: i64 = 0  # the bits that it takes to bring the node at this level into the tree
        for level in range(first, observed.length):
            node = observed.path[level]
            member = tree.members.get(node) if parent is not None else None
            if member is None:
                structure += self._leaf_bits(len(parent.children) if parent is not None else 0)
            parent = member
            if is_due(observed.visits(node) if member is None else member.visits):
                counts = observed.counts(node) if member is None else member.residual
                if self._try_promoting(node, counts, owner, structure):
                    return True
        return False

    def _leaf_bits(self, siblings: i64) -> i64:
        """One more child for the parent, an empty child set, and the inherit bit."""
        code = self.tree.child_sets
        return code.bits(siblings + 1) - code.bits(siblings) + code.bits(0) + 1

    def _try_promoting(self, node: i64, counts: vec[i64], owner: Member, structure: i64) -> bool:
        price = float(structure + self.tree.alphabet)
        if self._information(node, counts, owner, False) + _REACH <= price + 2.0:
            return False
        rest = self.tree.moved(owner, node, counts, -1)
        weights, weights_above = best_weights(counts), best_weights(rest)
        together = _bits(owner.residual, best_weights(owner.residual))
        if price + _bits(counts, weights) + _bits(rest, weights_above) >= together - _TIE:
            return False
        member = self.tree.promote(node, weights, weights_above)
        self._merge_twins(member)
        self._merge_twins(owner)
        return True

    def _try_demoting(self, owner: Member) -> None:
        tree = self.tree
        if not owner.owns() or self._observed.store.parents[owner.node] == ROOT:
            return
        above = tree.owner_above(owner.node)
        price = float(self._structure_bits(owner) + tree.alphabet)
        information = self._information(owner.node, owner.residual, above, True)
        if information - _REACH > price + float(weight_bits(owner.weights)):
            return
        pooled = tree.moved(above, owner.node, owner.residual, 1)
        weights = best_weights(pooled)
        apart = _bits(owner.residual, best_weights(owner.residual)) + _bits(
            above.residual, best_weights(above.residual)
        )
        if _bits(pooled, weights) <= price + apart + _TIE / 2.0:
            tree.demote(owner, weights)
            self._merge_twins(above)

    def _structure_bits(self, owner: Member) -> i64:
        """The bits of the members that are in the tree only for this owner."""
        if owner.children:
            return 0
        bits: i64 = 0
        parent = self.tree.parent(owner)
        while parent is not None:
            bits += self._leaf_bits(len(parent.children) - 1)
            parent = None if parent.owns() or len(parent.children) > 1 else self.tree.parent(parent)
        return bits

    def _information(self, node: i64, counts: vec[i64], above: Member, apart: bool) -> float:
        """The bits that exact frequencies save by keeping a node's counts apart from the rest of an owner's."""
        observed = self._observed
        bits = 0.0
        visits: i64 = 0
        for place in range(len(counts)):
            count = counts[place]
            others = above.residual[observed.place_above(node, place, above.node)]
            bits -= _mixing(count, others if apart else others - count)
            visits += count
        return bits + _mixing(visits, above.visits if apart else above.visits - visits)

    def _merge_twins(self, owner: Member) -> None:
        """The code makes a node inherit if its weights equal its parent's, so no owner may stay in that state."""
        tree = self.tree
        while owner.owns():
            twin = self._twin_below(owner, owner)
            if twin is None:
                if self._observed.store.parents[owner.node] == ROOT:
                    return
                twin, owner = owner, tree.owner_above(owner.node)
                if not self._are_twins(twin, owner):
                    return
            tree.demote(twin, best_weights(tree.moved(owner, twin.node, twin.residual, 1)))

    def _twin_below(self, member: Member, owner: Member) -> Member | None:
        """The oldest, so that the order of the children does not matter."""
        oldest: Member | None = None
        for child in member.children:
            twin = (
                (child if self._are_twins(child, owner) else None) if child.owns() else self._twin_below(child, owner)
            )
            if twin is not None and (oldest is None or twin.node < oldest.node):
                oldest = twin
        return oldest

    def _are_twins(self, lower: Member, upper: Member) -> bool:
        if lower.weight != upper.weight:
            return False
        for place in range(len(lower.weights)):
            if lower.weights[place] != upper.weights[self._observed.place_above(lower.node, place, upper.node)]:
                return False
        return True


def _bits(counts: vec[i64], weights: vec[i64]) -> float:
    return float(weight_bits(weights)) + data_bits(counts, weights)


def _mixing(first: i64, second: i64) -> float:
    """The entropy of an arrangement of two kinds of thing, in bits."""
    if first == 0 or second == 0:
        return 0.0
    both = float(first + second)
    return float(first) * log2(both / float(first)) + float(second) * log2(both / float(second))
