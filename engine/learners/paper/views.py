"""What a model of the preset `paper` holds, in the papers' terms and the user's labels."""

# Not compiled: it is for reading beside the papers, and no step runs through it.

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.errors import InputError
from histree.engine.evidence.events import NO_RESPONSE, START
from histree.engine.evidence.position import Position
from histree.engine.learners.paper import gains, weights
from histree.engine.learners.paper.base import EMPTY, Base
from histree.engine.learners.paper.expected import ExpectedTree
from histree.engine.learners.paper.policies import PaperPolicy
from histree.engine.learners.paper.policy_tree import PolicyTree
from histree.engine.learners.paper.preset import PaperForecaster
from histree.engine.learners.paper.tree_model import Node, Past, TreeModel, checked_weights
from histree.engine.model.model import Model
from histree.engine.options import PAPER_POLICIES
from histree.engine.saving.fields import HUGE
from histree.engine.vectors import counting
from histree.engine.words.labels import NOTHING, RESET, quoted


class Lengths(NamedTuple):
    """The two terms of P1 eq. 13, in bits."""

    model: int
    data: float

    @property
    def total(self) -> float:
        return self.model + self.data


class Gain(NamedTuple):
    """After `t` more of the commonest response, the best weights take `n` more bits."""

    t: int
    n: int

    @property
    def utility(self) -> float:
        """P2 eq. 9."""
        return self.n / self.t


def observed(model: Model) -> TreeModel:
    """The model of observed behaviour: each stored context with its counts."""
    view = _View(model)
    store = view.tree.store
    return view.tree_model({node: store.counts.as_dict(node) for node in range(1, store.nodes())})


def expected(model: Model) -> TreeModel:
    """The tracked MDL model of expected behaviour."""
    view = _View(model)
    found = {}
    for node, member in sorted(view.expected.members.items()):
        owner = member if member.owns() else view.expected.owner_above(node)
        found[node] = {view.tree.response_at(owner.node, place): weight for place, weight in enumerate(owner.weights)}
    return view.tree_model(found)


def lengths(model: Model) -> Lengths:
    """The learner's running totals of the expected model's length, and of the data's under it."""
    tree = _View(model).expected
    return Lengths(tree.model_bits(), max(tree.data_bits, 0.0))


def best_weights(counts: Mapping[Any, int]) -> dict[Any, int]:
    """P1 eq. 15."""
    return dict(zip(counts, weights.best_weights(_counts(counts)), strict=True))


def quick_gain(counts: Mapping[Any, int]) -> Gain | None:
    """P2's t and n for a context with these counts, or None if no rise is in sight."""
    times, bits = gains.first_rise(_counts(counts))
    return Gain(times, bits) if times else None


def quick_gains(model: Model, history: Iterable[tuple[Any, Any]]) -> dict[Any, Gain | None]:
    """For each action, the gain of the state that it would lead to after this history."""
    tree = _View(model).tree
    cursor = model.cursor()
    cursor.follow(history)
    states = {action: tree.descend(cursor._position, number) for number, action in enumerate(model.actions)}
    return {
        action: quick_gain(tree.store.counts.as_dict(state)) if state >= 0 else None for action, state in states.items()
    }


def counterfactuals(model: Model) -> dict[Past, dict[Node, float]]:
    """P2 eq. 11 to 14: for each g of the base, w(g, h) for each h of its range."""
    view = _View(model)
    base = Base(view.tree)
    found: dict[Past, dict[Node, float]] = {}
    for node in range(1, view.tree.store.nodes()):
        base.take_next()
        past, action = view.node(node)
        for cut, reach in zip(range(len(past), -1, -1), base.reaches(node), strict=True):
            if cut == len(past) or past[cut][0] is not RESET:
                found.setdefault(past[:cut], {})[past[cut:], action] = reach
    return found


def policy_tree(model: Model, policy: str | None = None) -> PolicyTree:
    """The policy `quick` (P2 eq. 10) or `counterfactual` (eq. 18), worked out exactly. By default, the model's own."""
    view = _View(model)
    policy = model.options.policy if policy is None else policy
    if policy not in PAPER_POLICIES:
        raise InputError(f"The policy {quoted(policy)} is no tree. Name one of: {', '.join(PAPER_POLICIES)}.")
    acting = PaperPolicy(view.tree, Chance(0), policy == "counterfactual", HUGE)
    if policy == "quick":
        pasts = [view.tree.past(node) for node in range(1, view.tree.store.nodes())]
    else:
        acting.prospects.advance()
        pasts = _members(acting.prospects.base)
    actions = counting(len(model.actions))
    found = {}
    for past in dict.fromkeys(map(tuple, pasts)):
        position = Position(0, view.tree.depth)
        for event in past:
            position.advance(*event)
        found[view.past(past)] = dict(zip(model.actions, acting.weights(position, actions), strict=True))
    return PolicyTree(model.responses, found)


def _members(base: Base) -> list[list[tuple[int, int]]]:
    pasts: dict[int, list[tuple[int, int]]] = {EMPTY: []}
    for prefix in range(1, base.size()):
        fork = base.parents[prefix]
        if fork not in pasts:
            pasts[prefix] = [*pasts[base.parents[fork]], (base.words[fork], base.words[prefix])]
    return list(pasts.values())


def _counts(counts: object) -> vec[i64]:
    values = list(checked_weights(counts).values())
    if not any(values):
        raise InputError("Nothing is counted. Give at least one response a count above 0.")
    return vec[i64](values)


class _View:
    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError(f"This takes a model, such as learner.model(), and not {quoted(model)}.")
        forecaster = model._knowledge.snapshot.blend.contexts
        if not isinstance(forecaster, PaperForecaster):
            raise InputError(
                'The model was not learned with preset="paper". Its MDL tree converts with histree.paper.convert.'
            )
        if not forecaster.expected.members:
            raise InputError("The model holds no context yet, and a tree needs at least one. Observe a step first.")
        self.expected: ExpectedTree = forecaster.expected
        self.tree = self.expected.observed
        self._actions: dict[int, Any] = {START: RESET, **dict(enumerate(model.actions))}
        self._responses: dict[int, Any] = {NO_RESPONSE: NOTHING, **dict(enumerate(model.responses))}
        self._model = model

    def past(self, events: Iterable[tuple[int, int]]) -> Past:
        return tuple((self._actions[action], self._responses[response]) for action, response in events)

    def node(self, node: int) -> Node:
        return self.past(self.tree.past(node)), self._actions[self.tree.action(node)]

    def tree_model(self, nodes: dict[int, dict[int, int]]) -> TreeModel:
        model = self._model
        labelled = {
            self.node(node): {self._responses[response]: weight for response, weight in own.items()}
            for node, own in nodes.items()
        }
        episodic = self.tree.keys.has_starts()
        return TreeModel(
            model.actions, model.responses, labelled, open_responses=model.open_responses, episodic=episodic
        )
