"""The preset `paper`: an observed tree that grows by P1's rule, and the MDL model that predicts from it."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.position import Position
from histree.engine.explore.policy import Policy
from histree.engine.learners.modeller import Modeller
from histree.engine.learners.paper.expected import ExpectedTree, Member
from histree.engine.learners.paper.observed import ObservedTree
from histree.engine.learners.paper.policies import PaperPolicy
from histree.engine.learners.paper.tracking import Tracker
from histree.engine.model.forecaster import Forecaster, Rule
from histree.engine.options import PAPER_POLICIES, Options
from histree.engine.saving.fields import Fields, Saved
from histree.engine.store import ROOT
from histree.engine.vectors import floats
from histree.engine.words.alphabets import Alphabets

_MEMBER_WORTH: Final = 1024.0  # at the memory bound, a visit to a node of the expected model counts as so many


def _probability(tree: ExpectedTree, owner: Member | None, response: i64) -> float:
    """The counts that an owner's weights round, or eq. 5 with no owner, and one visit more that follows the prior."""
    prior = tree.observed.alphabets.prior(response)
    if owner is None:
        return (float(tree.fallback.get(response, 0)) + prior) / float(tree.fallback_weight + 1)
    place = tree.observed.place(owner.node, response)
    return (float(owner.residual[place] if place >= 0 else 0) + prior) / float(owner.visits + 1)


def _owner_at(tree: ExpectedTree, level: i64) -> Member | None:
    return tree.members[tree.observed.path[level]] if level >= 0 else None


@final
class PaperForecaster(Forecaster):
    def __init__(self, expected: ExpectedTree) -> None:
        super().__init__()
        self.expected = expected

    def forecast(self, position: Position, action: i64, responses: vec[i64], fallback: vec[float]) -> vec[float]:
        tree = self.expected
        tree.observed.descend(position, action)
        owner = _owner_at(tree, tree.owner_level())
        return vec[float]([_probability(tree, owner, response) for response in responses])

    def rules(self) -> list[Rule]:
        tree, observed = self.expected, self.expected.observed
        rules: list[Rule] = []
        places: dict[int, int] = {ROOT: -1}
        for node in sorted(tree.members):
            member = tree.members[node]
            counts = observed.store.counts.as_dict(node)
            for child in member.children:
                for response, count in observed.store.counts.as_dict(child.node).items():
                    counts[response] -= count
            counts = {response: count for response, count in counts.items() if count > 0}
            rule = Rule(observed.action(node), observed.past(node), counts, places[observed.store.parents[node]])
            rule.place = node
            places[node] = len(rules)
            rules.append(rule)
        return rules

    def probabilities(self, rule: Rule) -> dict[int, float]:
        tree, member = self.expected, self.expected.members[rule.place]
        owner = member if member.owns() else tree.owner_above(rule.place)
        return {response: _probability(tree, owner, response) for response in rule.counts}

    def dump(self) -> Fields:
        return {"observed": self.expected.observed.dump(), "expected": self.expected.dump()}


@final
class PaperModeller(Modeller):
    def __init__(self, alphabets: Alphabets, depth: i64, threshold: float, budget: i64) -> None:
        super().__init__("paper")
        observed = ObservedTree(alphabets, depth, threshold)
        self.observed = observed
        self.tracker = Tracker(ExpectedTree(observed))
        self._budget = budget

    def observe(self, position: Position, action: i64, response: i64, fallback: float) -> float:
        observed, expected = self.observed, self.tracker.tree
        observed.descend(position, action)
        level = expected.owner_level()
        probability = _probability(expected, _owner_at(expected, level), response)
        observed.grow(position, action, observed.alphabets.responses)
        expected.widen(max(observed.alphabets.responses, response + 1))
        self.tracker.learn(response, level)
        if self.bytes_used() > self._budget:
            room = self._budget
            while self.bytes_used() > 3 * self._budget // 4:
                room //= 2
                self._prune(room)
        return probability

    def bytes_used(self) -> i64:
        return self.observed.bytes_used() + self.tracker.tree.bytes_used()

    def _prune(self, room: i64) -> None:
        """Keep the most visited nodes. What the others counted stays in their suffixes."""
        store, members = self.observed.store, self.tracker.tree.members
        usefulness = floats(store.nodes(), 1e18)
        for node in range(1, store.nodes()):
            worth = store.totals[node] * (_MEMBER_WORTH if node in members else 1.0)
            usefulness[node] = min(usefulness[store.parents[node]], worth)
        kept = store.most_useful(usefulness, room, 0)
        owners = vec[i64]()
        for node in range(1, len(kept)):
            if kept[node] in members and members[kept[node]].owns():
                owners = append(owners, node)
        self.observed.keep_only(kept)
        self.tracker = Tracker(ExpectedTree(self.observed))
        self.tracker.tree.plant(owners)
        self.tracker.refit_all()

    def policy(self, options: Options, chance: Chance) -> Policy | None:
        if options.policy not in PAPER_POLICIES:
            return None
        return PaperPolicy(self.observed, chance, options.policy == "counterfactual", options.memory // 10)

    def forecaster(self, alphabets: Alphabets) -> Forecaster | None:
        """With every refit that was waiting for its turn."""
        copy = PaperModeller(alphabets, self.observed.depth, self.observed.threshold, self._budget)
        copy.restore(Saved(self.dump_model()), None)
        copy.tracker.refit_all()
        return PaperForecaster(copy.tracker.tree)

    def dump_model(self) -> Fields | None:
        return PaperForecaster(self.tracker.tree).dump()

    def restore(self, model: Saved | None, work: Saved | None) -> None:
        assert model is not None
        self.observed.restore(model.part("observed"))
        self.tracker.tree.restore(model.part("expected"))
