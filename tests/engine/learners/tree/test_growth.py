import random
from collections import Counter, defaultdict

import pytest
from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, NO_RESPONSE, START
from histree.engine.evidence.evidence import Evidence
from histree.engine.evidence.position import Position
from histree.engine.learners.tree.growth import Growth
from histree.engine.learners.tree.weighting import WeightedTree
from histree.engine.words.alphabets import Alphabets

DEPTH = 4


def grow(respond, steps, *, stride=1, histories=1, breaks=0.0, budget=2**24):
    """Yields the tree after each step, with the step's path and its response."""
    chance, evidence, alphabets = random.Random(0), Evidence(2**28, 16), Alphabets(2, 2, False, vec[i64]())
    growth = Growth(WeightedTree(alphabets, DEPTH, stride), evidence.window, budget)
    positions = [Position(number, DEPTH) for number in range(histories)]
    pasts = [[GAP] * 8 for _ in positions]  # words, latest first
    while alphabets.steps < steps:
        position = chance.choice(positions)
        past = pasts[position.number]
        if chance.random() < breaks:
            action, response = chance.choice([(START, 0), (START, NO_RESPONSE), (GAP, NO_RESPONSE)])
            evidence.add(position, action, response)
            past[:] = [GAP] * 8 if action == GAP else [response] + [START] * 7
        else:
            action, response = chance.randrange(2), respond(past, chance)
            evidence.add(position, action, response)
            growth.observe(position, action, response, 0.5)
            alphabets.steps += 1
            yield growth.tree, (action, *past[::stride]), response
            past[:] = [response, action, *past[:6]]
        position.advance(action, response)


def echo(past, chance):
    return (past[4] + (chance.random() < 0.1)) % 2


def coin(past, chance):
    return chance.randrange(2)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize(("histories", "breaks"), [(1, 0.0), (3, 0.05)])
def test_a_node_counts_every_step_in_its_context_however_late_it_grew(stride, histories, breaks):
    steps, counted = list(grow(echo, 2000, stride=stride, histories=histories, breaks=breaks)), defaultdict(Counter)
    for _, path, response in steps:
        for length in range(1, len(path) + 1):
            counted[path[:length]][response] += 1
    store, contexts = steps[-1][0].store, [()]
    for node in range(1, store.nodes()):
        contexts.append((*contexts[store.parents[node]], store.keys[node]))
        assert store.counts.as_dict(node) == counted[contexts[node]]
    assert max(map(len, contexts)) > 1 + 4 // stride


def test_a_certain_response_grows_nothing():
    *_, (tree, _, _) = grow(lambda past, chance: 1, 2000)
    assert tree.store.nodes() == 3  # the root, and a node for each action


def test_the_store_never_outgrows_its_budget():
    assert max(tree.store.bytes_used() for tree, _, _ in grow(coin, 3000)) > 8000
    assert max(tree.store.bytes_used() for tree, _, _ in grow(coin, 3000, budget=4000)) <= 4000
