"""P1's class of models (sections 2 and 4), as plain data in the user's labels."""

# Not compiled: it is for reading beside the papers, and no step runs through it.

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Integral
from types import MappingProxyType
from typing import Any, TypeAlias

from histree.engine.errors import InputError
from histree.engine.learners.paper.encoding import Frame, Numbered, decode, encode
from histree.engine.rows import MAX_VALUE
from histree.engine.words.labels import NOTHING, RESET, UNSEEN, quoted, to_label
from histree.engine.words.vocabulary import Vocabulary, listed

Past: TypeAlias = tuple[tuple[Any, Any], ...]  # (action, response) pairs, oldest first
Node: TypeAlias = tuple[Past, Any]  # a history of the paper: some events, and then an action
Weights: TypeAlias = Mapping[Any, int]


class _Words:
    """An alphabet whose last word may be UNSEEN."""

    def __init__(self, kind: str, labels: Iterable[Any]) -> None:
        given = list(listed(labels, f"The {kind}s"))
        self._unseen = kind == "response" and bool(given) and given[-1] is UNSEEN
        self._vocabulary = Vocabulary(kind, given[:-1] if self._unseen else given)
        self.labels = (*self._vocabulary.labels, *([UNSEEN] if self._unseen else []))

    def number(self, label: object) -> int:
        return len(self.labels) - 1 if label is UNSEEN and self._unseen else self._vocabulary.number(label)


def to_past(history: object) -> Past:
    past = []
    for event in listed(history, "A history"):
        pair = event.tolist() if hasattr(event, "tolist") else event
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"A history is a list of (action, response) pairs, and {quoted(event)} is none.")
        action, response = pair
        if action is RESET:
            past.append((RESET, response if response is NOTHING else to_label(response)))
        else:
            past.append((to_label(action), to_label(response)))
    return tuple(past)


class TreeModel:
    """Whole-number weights for the responses after each `(past, action)` of a tree (eq. 1 to 4). It never changes.

    With `open_responses`, the responses are the first few of infinitely many.
    With `episodic`, the events include `(RESET, response)` and `(RESET, NOTHING)`.
    """

    def __init__(
        self,
        actions: Iterable[Any],
        responses: Iterable[Any],
        weights: Mapping[Node, Weights],
        *,
        open_responses: bool = False,
        episodic: bool = False,
    ) -> None:
        self._actions, self._responses = _Words("action", actions), _Words("response", responses)
        self.actions, self.responses = self._actions.labels, self._responses.labels
        self.open_responses, self.episodic = open_responses, episodic
        if not isinstance(weights, Mapping) or not weights:
            raise InputError("A tree model maps at least one (past, action) to weights.")
        self.weights: Mapping[Node, Weights] = MappingProxyType(
            {self._checked_node(node): self._checked_weights(own) for node, own in weights.items()}
        )
        for past, action in self.weights:
            if past and (past[1:], action) not in self.weights:
                raise InputError(
                    f"The tree has {quoted((past, action))} but not its suffix {quoted((past[1:], action))}. "
                    "Add that, with the weights of the next shorter one if it has none of its own."
                )
        fallback: Counter[Any] = Counter()
        for action in self.actions:
            fallback.update(self.weights.get(((), action), {}))
        self._fallback = MappingProxyType(dict(fallback))
        self._depth = max(len(past) for past, _ in self.weights)

    def _checked_node(self, node: object) -> Node:
        if not isinstance(node, tuple) or len(node) != 2:
            raise InputError(f"A node is a pair (past, action), and {quoted(node)} is none.")
        past = to_past(node[0])
        for event in past:
            self._event_number(event)
        return past, self.actions[self._actions.number(node[1])]

    def _checked_weights(self, weights: object) -> Weights:
        numbered = {self._responses.number(response): weight for response, weight in checked_weights(weights).items()}
        return MappingProxyType({self.responses[number]: weight for number, weight in numbered.items() if weight})

    def _event_number(self, event: tuple[Any, Any]) -> int:
        """In the standard enumeration of E: by action, then by response, and the starts of episodes last."""
        action, response = event
        if action is RESET and not self.episodic:
            raise InputError("A context holds the start of an episode. Make the model with episodic=True.")
        row = len(self.actions) if action is RESET else self._actions.number(action)
        column = len(self.responses) if response is NOTHING else self._responses.number(response)
        return row * len(self.responses) + column

    def state(self, history: Iterable[tuple[Any, Any]], action: object) -> Node | None:
        """The longest suffix in the tree, or None for an action that it lacks."""
        past = to_past(history)
        if not self.open_responses:
            for _, response in past:
                if response is not NOTHING:
                    self._responses.number(response)
        return self._state(past, self.actions[self._actions.number(action)])

    def _state(self, past: Past, action: Any) -> Node | None:
        found = None
        for length in range(min(len(past), self._depth) + 1):
            node = past[len(past) - length :], action
            if node not in self.weights:
                break
            found = node
        return found

    def _weights_at(self, state: Node | None) -> Weights:
        return self._fallback if state is None else self.weights[state]

    def predict(self, history: Iterable[tuple[Any, Any]], action: object) -> dict[Any, float]:
        """Eq. 6, with eq. 5 for an action that the tree lacks. Nothing is smoothed."""
        weights = self._weights_at(self.state(history, action))
        total = sum(weights.values())
        if total == 0:
            raise InputError("The model is not well-defined after this history: all of its weights there are 0.")
        return {response: weights.get(response, 0) / total for response in self.responses}

    def reach(self, history: Iterable[tuple[Any, Any]], context: Any) -> float:
        """P2 eq. 14: the probability that a context's events come next, for one who takes its actions.

        The context is a pair `(past, action)`, or one of `Model.contexts()`. It need not be in the tree.
        """
        steps, _ = self._checked_node((context.past, context.action) if hasattr(context, "past") else context)
        past = to_past(history)
        probability = 1.0
        for action, response in steps:
            if action is RESET:
                raise InputError("A tree model does not say how episodes start. Put the start in the history.")
            probability *= self.predict(past, action)[response]
            past = (*past, (action, response))
        return probability

    def residuals(self) -> dict[Node, dict[Any, int]]:
        """Eq. 11: each node's counts, less those of its immediate extensions."""
        left = {node: dict(counts) for node, counts in self.weights.items()}
        for (past, action), counts in self.weights.items():
            for response, count in counts.items() if past else ():
                parent = left[past[1:], action]
                parent[response] = parent.get(response, 0) - count
                if parent[response] < 0:
                    raise InputError(
                        f"These are no observed counts: the extensions of {quoted((past[1:], action))} "
                        f"have more of {quoted(response)} than it has itself."
                    )
        return {node: {response: count for response, count in own.items() if count} for node, own in left.items()}

    def data_length(self, expected: TreeModel) -> float:
        """Eq. 10: the bits for these observed counts under a model of expectations. It may be infinite."""
        terms = []
        for node, counts in self.residuals().items():
            weights = expected._weights_at(expected._state(*node))
            total = sum(weights.values())
            terms += [
                count * math.log2(total / weights[response]) if response in weights else math.inf
                for response, count in counts.items()
            ]
        return math.fsum(terms)

    def description_length(self) -> int:
        """DL of section 4, in bits."""
        return len(self.encode())

    def encode(self) -> str:
        """The model in the code of section 4, as a string of 0 and 1."""
        numbered: Numbered = {
            (self._actions.number(action), *map(self._event_number, reversed(past))): {
                self._responses.number(response): weight for response, weight in weights.items()
            }
            for (past, action), weights in self.weights.items()
        }
        return encode(numbered, Frame(len(self.actions), len(self.responses), self.open_responses, self.episodic))

    @staticmethod
    def decode(
        bits: str,
        actions: Iterable[Any],
        responses: Iterable[Any],
        *,
        open_responses: bool = False,
        episodic: bool = False,
    ) -> TreeModel:
        """The model that `encode` wrote. The alphabets are not in the bits, but an open one's bound is."""
        ys, xs = _Words("action", actions).labels, _Words("response", responses).labels
        numbered, bound = decode(bits, Frame(len(ys), len(xs), open_responses, episodic))

        def event(number: int) -> tuple[Any, Any]:
            row = min(number // bound, len(ys))
            column = number - row * bound
            return RESET if row == len(ys) else ys[row], NOTHING if column == bound else xs[column]

        weights = {
            (tuple(map(event, reversed(path[1:]))), ys[path[0]]): {xs[x]: weight for x, weight in own.items()}
            for path, own in numbered.items()
        }
        return TreeModel(ys, xs[:bound], weights, open_responses=open_responses, episodic=episodic)

    def __eq__(self, other: object) -> bool:
        fields = "actions", "responses", "open_responses", "episodic", "weights"
        return isinstance(other, TreeModel) and all(getattr(self, name) == getattr(other, name) for name in fields)

    def __repr__(self) -> str:
        return f"<histree.paper.TreeModel: {len(self.weights):,} nodes, depth {self._depth}>"


def checked_weights(weights: object) -> dict[Any, int]:
    if not isinstance(weights, Mapping):
        raise InputError(f"Weights and counts map responses to whole numbers, and {quoted(weights)} does not.")
    for weight in weights.values():
        if not isinstance(weight, int | Integral) or not 0 <= int(weight) <= MAX_VALUE:
            raise InputError(f"A weight or count must be a whole number from 0 to {MAX_VALUE:,}, not {quoted(weight)}.")
    return {response: int(weight) for response, weight in weights.items()}
