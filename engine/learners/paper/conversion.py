"""The MDL tree that a model shows, as a model of the papers' class."""

# Not compiled: it is for reading beside the papers, and no step runs through it.

from __future__ import annotations

import math
from itertools import product
from typing import Any, Final

from histree.engine.errors import InputError
from histree.engine.learners.paper.tree_model import Node, TreeModel
from histree.engine.model.contexts import Context
from histree.engine.model.model import Model
from histree.engine.words.labels import ANY, NOTHING, RESET, UNSEEN, quoted

_SCALE: Final = 2**39  # a weight is a probability to this precision
_MOST_NODES: Final = 1_000_000
_MOST_WEIGHTS: Final = 20_000_000


def convert(model: Model) -> TreeModel:
    """`model.contexts()`, with one node for each action that ANY stands for, and their probabilities as weights.

    What a context leaves for the responses that it never saw is shared evenly. Of an open alphabet, UNSEEN is one.
    """
    if not isinstance(model, Model):
        raise InputError(f"This takes a model, such as learner.model(), and not {quoted(model)}.")
    contexts = model.contexts()
    if not contexts:
        raise InputError("The model holds no context yet, and a tree needs at least one. Observe a step first.")
    responses = (*model.responses, UNSEEN) if model.open_responses else model.responses
    actions = model.actions
    choices = [_choices(context, actions, model) for context in contexts]
    nodes = sum(math.prod(map(len, events)) for events in choices)
    limit = min(_MOST_NODES, _MOST_WEIGHTS // len(responses))
    if nodes > limit:
        raise InputError(
            f"With every past action spelt out, the model has {nodes:,} nodes, and the limit for "
            f"{len(responses):,} responses is {limit:,}. Learn it with a smaller depth."
        )
    weights: dict[Node, dict[Any, int]] = {}
    for index in sorted(range(len(contexts)), key=lambda index: _rank(contexts, index)):
        own = _weights(contexts[index], responses)
        weights.update({(past, contexts[index].action): own for past in product(*choices[index])})
    for past, action in list(weights):  # a suffix that no rule names inherits
        for start in range(len(past) - 1, 0, -1):
            weights.setdefault((past[start:], action), weights[past[start + 1 :], action])
    episodic = any(action is RESET for past, _ in weights for action, _ in past)
    return TreeModel(actions, responses, weights, open_responses=model.open_responses, episodic=episodic)


def _choices(context: Context, actions: tuple[Any, ...], model: Model) -> list[list[tuple[Any, Any]]]:
    """For each event of a context, the events that it matches. Only the oldest can start an episode."""
    choices: list[list[tuple[Any, Any]]] = []
    for action, response in context.past:
        # The default learner does not branch on a sole action, though it shows its name.
        is_any = action is ANY or (action is not RESET and len(actions) == 1 and model.options.preset != "paper")
        matches = [*actions] if is_any and response is not NOTHING else [] if is_any else [action]
        if is_any and not choices and model.resets > 0:
            matches.append(RESET)
        choices.append([(match, response) for match in matches])
    return choices


def _rank(contexts: tuple[Context, ...], index: int | None) -> int:
    """The number of shorter rules that a rule overrides."""
    rank = 0
    while index is not None:
        index, rank = contexts[index].parent, rank + 1
    return rank


def _weights(context: Context, responses: tuple[Any, ...]) -> dict[Any, int]:
    shown = context.probabilities
    if len(shown) == len(responses):
        return {response: round(_SCALE * shown[response]) for response in responses}
    each = max(1.0 - sum(shown.values()), 0.0) / (len(responses) - len(shown))
    return {response: round(_SCALE * shown.get(response, each)) for response in responses}
