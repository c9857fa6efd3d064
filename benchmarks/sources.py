"""Sequences from sources whose law is known."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

Law = dict[tuple[int, ...], list[float]]  # from a context, latest symbol first, to the next symbol's probabilities


def tree_source(rng: random.Random, symbols: int = 4, contexts: int = 136) -> Law:
    """A random tree with contexts of 3 to 5 symbols."""
    leaves: list[tuple[int, ...]] = [()]
    while len(leaves) < contexts:
        leaf = rng.choice([leaf for leaf in leaves if len(leaf) < 3] or [leaf for leaf in leaves if len(leaf) < 5])
        leaves.remove(leaf)
        leaves += [(*leaf, symbol) for symbol in range(symbols)]
    return {leaf: _dirichlet(rng, symbols) for leaf in leaves}


def _dirichlet(rng: random.Random, size: int, strength: float = 0.5) -> list[float]:
    draws = [rng.gammavariate(strength, 1) + 1e-9 for _ in range(size)]
    return [draw / sum(draws) for draw in draws]


def draw_from_tree(law: Law, length: int, rng: random.Random) -> list[int]:
    past: tuple[int, ...] = (0,) * max(map(len, law))
    drawn = []
    for _ in range(length):
        weights = next(law[past[:depth]] for depth in range(len(past) + 1) if past[:depth] in law)
        drawn.append(rng.choices(range(len(weights)), weights)[0])
        past = (drawn[-1], *past[:-1])
    return drawn


def draw_from_chain(size: int, weights: Sequence[float], length: int, rng: random.Random) -> tuple[list[int], float]:
    """A chain in which each symbol has a few successors with these weights, and its entropy."""
    successors = [[(symbol + 1) % size, *rng.sample(range(size), len(weights))] for symbol in range(size)]
    successors = [rng.sample(list(dict.fromkeys(row))[: len(weights)], len(weights)) for row in successors]
    drawn = [0]
    while len(drawn) < length:
        drawn.append(rng.choices(successors[drawn[-1]], weights)[0])
    return drawn, -sum(weight * math.log2(weight) for weight in weights)
