"""The true minimum of P1 eq. 13 for a small observed tree with two actions, to hold the tracked model against."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import cache
from typing import Any

from histree import paper
from histree.engine.learners.paper.lengths import ChildSetCode
from histree.engine.words.codes import natural_length

Counts = tuple[int, ...]
Choices = dict[Counts, float]  # for the counts that a subtree leaves to the node above, the fewest bits that it takes


@cache
def fitted(counts: Counts) -> float:
    """Eq. 15 at its minimum."""
    if not any(counts):
        return len(counts) + 2.0
    weights = list(paper.best_weights(dict(enumerate(counts))).values())
    data = sum(count * math.log2(sum(weights) / weight) for count, weight in zip(counts, weights, strict=True) if count)
    return sum(map(natural_length, weights)) + data


def plus(first: Counts, second: Counts) -> Counts:
    return tuple(map(sum, zip(first, second, strict=True)))


def minimum(observed: paper.TreeModel) -> float:
    """Each stored node is left out, inherits or has weights. One of the two actions may be left to eq. 5."""
    code = ChildSetCode(len(observed.actions) * len(observed.responses))
    residuals = observed.residuals()
    nothing = (0,) * len(observed.responses)
    children = defaultdict(list)
    for past, action in observed.weights:
        if past:
            children[past[1:], action].append((past, action))

    def vector(counts: Any) -> Counts:
        return tuple(counts.get(response, 0) for response in observed.responses)

    def inheriting(node: Any) -> Choices:
        sets = {(vector(residuals[node]), 0): 0.0}
        for child in children[node]:
            inside = inheriting(child)
            inside[nothing] = min(inside.get(nothing, math.inf), owning(inside, nothing))
            ways = [(vector(observed.weights[child]), 0, 0.0), *((left, 1, bits) for left, bits in inside.items())]
            grown: dict[tuple[Counts, int], float] = {}
            for (left, size), bits in sets.items():
                for more, member, price in ways:
                    key = plus(left, more), size + member
                    grown[key] = min(grown.get(key, math.inf), bits + price)
            sets = grown
        choices: Choices = {}
        for (left, size), bits in sets.items():
            choices[left] = min(choices.get(left, math.inf), bits + code.bits(size) + 1)
        return choices

    def owning(choices: Choices, more: Counts) -> float:
        return min(bits + fitted(plus(left, more)) for left, bits in choices.items())

    first, second = (((), action) for action in observed.actions)
    of_first, of_second = inheriting(first), inheriting(second)
    return len(observed.actions) + min(
        owning(of_first, nothing) + owning(of_second, nothing),
        owning(of_first, vector(observed.weights[second])),
        owning(of_second, vector(observed.weights[first])),
    )
