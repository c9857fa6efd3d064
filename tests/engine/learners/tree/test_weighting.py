import math
import random
from collections import Counter, defaultdict
from itertools import product

import pytest
from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.concentrations import kind_of
from histree.engine.evidence.position import Position
from histree.engine.learners.tree.weighting import WeightedTree
from histree.engine.store import ROOT
from histree.engine.words.alphabets import Alphabets

PRIOR = (0.7, 0.3)


def prunings(context, levels):
    """Each subtree as its leaves and its prior probability: a node that can split does so half the time."""
    if len(context) == levels:
        return [([context], 1.0)]
    splits = product(*(prunings((*context, word), levels) for word in (0, 1)))
    return [([context], 0.5), *((left + right, p * q / 2) for (left, p), (right, q) in splits)]


@pytest.mark.parametrize(("depth", "stride"), [(0, 1), (1, 1), (2, 1), (3, 2)])
def test_the_weighted_tree_is_the_mixture_of_all_its_prunings(depth, stride):
    tree = WeightedTree(Alphabets(2, 2, False, vec[i64]()), depth, stride)
    levels = 1 + 2 * depth // stride
    for context in product((0, 1), repeat=levels):
        node = ROOT
        for word in context:
            node = tree.child_or_new(node, word)
            tree.set_odds(node, 1.0)

    chance, position, words = random.Random(depth), Position(0, depth), [0] * 6  # latest first
    for _ in range(3):
        position.advance(0, 0)
    counts, likelihoods, whole = defaultdict(Counter), defaultdict(lambda: 1.0), 1.0
    for _ in range(60):
        action = chance.randrange(2)
        response = words[0] ^ action ^ (chance.random() < 0.2)
        path = (action, *words[::stride])
        estimate = PRIOR[response]
        for level in range(levels):
            seen = counts[path[: level + 1]]
            to_prior, to_parent = (each.values[kind_of(level, len(seen))] for each in (tree.to_prior, tree.to_parent))
            weight = seen[response] + to_prior * PRIOR[response] + to_parent * estimate
            estimate = weight / (seen.total() + to_prior + to_parent)
            likelihoods[path[: level + 1]] *= estimate
            seen[response] += 1

        tree.descend(position, action)
        foreseen = tree.probability(response, PRIOR[response])
        assert tree.observe(position, action, response, PRIOR[response], True) == pytest.approx(foreseen)
        whole *= foreseen
        position.advance(action, response)
        words = [response, action, *words]

    mixture = math.prod(
        sum(prior * math.prod(likelihoods[leaf] for leaf in leaves) for leaves, prior in prunings((action,), levels))
        for action in (0, 1)
    )
    assert math.log(whole) == pytest.approx(math.log(mixture), abs=1e-9)
