"""The model of expected behaviour, with running totals of the two lengths in P1 eq. 13."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.learners.paper.lengths import ChildSetCode, count_events, data_bits, sum_of, weight_bits
from histree.engine.learners.paper.observed import ObservedTree
from histree.engine.rows import MAX_VALUE
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.store import ROOT
from histree.engine.vectors import integers
from histree.engine.words.codes import natural_length

_MEMBER_BYTES: Final = 320


@final
class Member:
    """A node in the expected model. An owner has weights of its own, and any other member inherits.

    Both arrays are in the order of the observed node's counts.
    """

    def __init__(self, node: i64, residual: vec[i64]) -> None:
        self.node = node
        self.children: list[Member] = []
        self.residual = residual  # the node's counts, less those of the owners below it
        self.visits = sum_of(residual)
        self.weights = integers(len(residual))
        self.weight: i64 = 0  # their sum

    def owns(self) -> bool:
        return self.weight > 0


@final
class ExpectedTree:
    """A part of the observed tree. Every action's node is an owner, and so is every leaf."""

    def __init__(self, observed: ObservedTree) -> None:
        self.observed = observed
        self.members: dict[int, Member] = {}
        self.alphabet: i64 = 0  # |X|, or its bound
        self.child_sets = ChildSetCode(0)
        self.data_bits = 0.0  # eq. 10
        self.fallback: dict[int, int] = {}  # eq. 5
        self.fallback_weight: i64 = 0
        # Tallies that give the model's length under any alphabets, which may grow.
        self._fans: dict[int, int] = {}  # how many members have each number of children
        self._owners: i64 = 0
        self._weight_bits: i64 = 0
        self._entries: i64 = 0

    def bytes_used(self) -> i64:
        return _MEMBER_BYTES * len(self.members) + 16 * self._entries

    def widen(self, alphabet: i64) -> None:
        self.alphabet = alphabet
        events = count_events(self.observed.alphabets.actions, alphabet, self.observed.keys.has_starts())
        if events != self.child_sets.events:
            self.child_sets = ChildSetCode(events)

    def model_bits(self) -> int:
        """DL of section 4."""
        alphabets = self.observed.alphabets
        self.widen(alphabets.responses)
        bound = natural_length(self.alphabet) if alphabets.is_open else 0
        tree = sum([members * int(self.child_sets.bits(children)) for children, members in self._fans.items()])
        return bound + alphabets.actions + tree + len(self.members) + self._owners * self.alphabet + self._weight_bits

    def parent(self, member: Member) -> Member | None:
        return self.members.get(self.observed.store.parents[member.node])

    def owner_above(self, node: i64) -> Member:
        while True:
            node = self.observed.store.parents[node]
            member = self.members.get(node)
            if member is not None and member.owns():
                return member

    def owner_level(self) -> i64:
        """Of the last owner on the observed tree's latest descent, or -1."""
        found: i64 = -1
        for level in range(self.observed.length):
            member = self.members.get(self.observed.path[level])
            if member is None:
                break
            if member.owns():
                found = level
        return found

    def count(self, response: i64, owner_level: i64) -> None:
        """Count a response along the latest descent, in the observed tree (eq. 7) and in the residuals."""
        observed = self.observed
        inside = True
        for level in range(observed.length):
            node = observed.path[level]
            is_new = observed.store.record(node, response) == 0
            if not inside or (level < owner_level and not is_new):
                continue
            member = self.members.get(node)
            if member is None:
                inside = False
                continue
            place = observed.place(node, response)
            if is_new:
                member.residual = _with_zero(member.residual, place)
                member.weights = _with_zero(member.weights, place)
                self._entries += 1
            if level >= owner_level:
                member.residual[place] += 1
                member.visits += 1
            if level == owner_level:
                self._charge(member, place, response)

    def _charge(self, owner: Member, place: i64, response: i64) -> None:
        if owner.weights[place] == 0:  # it gets the least weight that keeps the length finite
            self.data_bits += float(owner.visits - 1) * log2(float(owner.weight + 1) / float(owner.weight))
            owner.weights[place] = 1
            owner.weight += 1
            self._weight_bits += natural_length(1) - 1
            if self.observed.store.parents[owner.node] == ROOT:
                self._add_to_fallback(response, 1)
        self.data_bits += log2(float(owner.weight) / float(owner.weights[place]))

    def _add_to_fallback(self, response: i64, weight: i64) -> None:
        self.fallback[response] = self.fallback.get(response, 0) + weight
        self.fallback_weight += weight

    def reweigh(self, member: Member, weights: vec[i64]) -> None:
        self._tally(member, -1)
        member.weights, member.weight = weights, sum_of(weights)
        self._tally(member, 1)

    def _tally(self, member: Member, sign: i64) -> None:
        if not member.owns():
            return
        self._owners += sign
        self._weight_bits += sign * weight_bits(member.weights)
        self.data_bits += float(sign) * data_bits(member.residual, member.weights)
        if self.observed.store.parents[member.node] == ROOT:
            for place in range(len(member.weights)):
                self._add_to_fallback(self.observed.response_at(member.node, place), sign * member.weights[place])

    def moved(self, target: Member, node: i64, counts: vec[i64], sign: i64) -> vec[i64]:
        """A member's residual, plus or minus the counts of a node below it."""
        residual = target.residual[:]
        for place in range(len(counts)):
            residual[self.observed.place_above(node, place, target.node)] += sign * counts[place]
        return residual

    def promote(self, node: i64, weights: vec[i64], weights_above: vec[i64]) -> Member:
        """Make a node an owner. Its missing suffixes join too, and inherit."""
        member = self.join(node)
        self._hand_over(member, -1, weights_above)
        self.reweigh(member, weights)
        return member

    def demote(self, owner: Member, weights_above: vec[i64]) -> None:
        """Make an owner inherit, and drop the members that then lead to no owner."""
        self.reweigh(owner, integers(len(owner.weights)))
        self._hand_over(owner, 1, weights_above)
        member = owner
        while not member.owns() and not member.children:
            parent = self.members[self.observed.store.parents[member.node]]
            self._count_fan(0, -1)
            self._count_fan(len(parent.children), -1)
            parent.children.remove(member)
            self._count_fan(len(parent.children), 1)
            self._entries -= len(member.residual)
            del self.members[member.node]
            member = parent

    def _hand_over(self, member: Member, sign: i64, weights_above: vec[i64]) -> None:
        above = self.owner_above(member.node)
        self._tally(above, -1)
        self._shift_residuals(member, sign)
        above.weights, above.weight = weights_above, sum_of(weights_above)
        self._tally(above, 1)

    def _shift_residuals(self, member: Member, sign: i64) -> None:
        """Add or subtract a member's residual in those above it, as far as the first owner."""
        target = self.parent(member)
        while target is not None:
            for place in range(len(member.residual)):
                there = self.observed.place_above(member.node, place, target.node)
                target.residual[there] += sign * member.residual[place]
            target.visits += sign * member.visits
            target = None if target.owns() else self.parent(target)

    def join(self, node: i64) -> Member:
        member = self.members.get(node)
        if member is None:
            member = self.members[node] = Member(node, self.observed.counts(node))
            self._entries += len(member.residual)
            self._count_fan(0, 1)
            if self.observed.store.parents[node] != ROOT:
                parent = self.join(self.observed.store.parents[node])
                self._count_fan(len(parent.children), -1)
                parent.children.append(member)
                self._count_fan(len(parent.children), 1)
        return member

    def _count_fan(self, children: int, members: int) -> None:
        self._fans[children] = self._fans.get(children, 0) + members

    def owners(self) -> list[Member]:
        """Suffixes first."""
        return [self.members[node] for node in sorted(self.members) if self.members[node].owns()]

    def plant(self, nodes: vec[i64]) -> list[Member]:
        """Fill an empty tree with these owners, in rising order. Each has a weight of 1 wherever it has a count."""
        for node in nodes:
            member = self.join(node)
            self._shift_residuals(member, -1)
            member.weights = integers(len(member.residual), 1)
            member.weight = len(member.residual)
        owners = self.owners()
        for owner in owners:
            self._tally(owner, 1)
        return owners

    def dump(self) -> Fields:
        nodes, weights = vec[i64](), vec[i64]()
        for owner in self.owners():
            nodes = append(nodes, owner.node)
            for weight in owner.weights:
                weights = append(weights, weight)
        return {"owners": packed(nodes), "weights": packed(weights), "data_bits": self.data_bits}

    def restore(self, saved: Saved) -> None:
        store = self.observed.store
        nodes = saved.integers("owners", -1, 1, store.nodes() - 1)
        actions: i64 = 0
        for index in range(len(nodes)):
            require(index == 0 or nodes[index - 1] < nodes[index], "expected tree")
            actions += 1 if store.parents[nodes[index]] == ROOT else 0
        require(actions == store.children.size(ROOT), "expected tree")
        weights = saved.integers("weights", -1, 0, MAX_VALUE)
        taken: i64 = 0
        for owner in self.plant(nodes):
            own = weights[taken : taken + len(owner.residual)]
            require(len(own) == len(owner.residual) and sum_of(own) > 0, "list of weights")
            for place in range(len(own)):
                require(own[place] > 0 or owner.residual[place] == 0, "list of weights")
            self.reweigh(owner, own)
            taken += len(own)
        slack = 0.01 + 1e-3 * self.data_bits  # a running total has gathered rounding errors
        self.data_bits = saved.number("data_bits", self.data_bits - slack, self.data_bits + slack)


def _with_zero(values: vec[i64], place: i64) -> vec[i64]:
    values = append(values, 0)
    for index in range(len(values) - 1, place, -1):
        values[index] = values[index - 1]
    values[place] = 0
    return values
