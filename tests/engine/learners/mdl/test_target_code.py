import math
from itertools import product

import pytest
from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import NO_RESPONSE, START, pack_event
from histree.engine.learners.mdl.symbols import Symbols
from histree.engine.learners.mdl.target_code import TargetCode

EVENTS = [(START, NO_RESPONSE), (0, 0), (0, 1), (1, 0)]
SYMBOLS = Symbols(vec[i64]([pack_event(action, response, 0, 0) for action, response in EVENTS]))


def bits_of(states, edges, targets):
    code = TargetCode(SYMBOLS, states, states)
    return sum(code.send(state, symbol, target) for (state, symbol), target in zip(edges, targets, strict=True))


@pytest.mark.parametrize(
    ("states", "edges"),
    [
        (1, [(0, 0), (0, 1), (0, 2), (0, 3)]),
        (2, [(0, 0), *product(range(2), (1, 2, 3))]),
        (3, [(0, 0), (0, 1), (0, 2), (1, 1), (1, 3), (2, 1), (2, 2)]),
    ],
)
def test_the_probabilities_of_all_tables_sum_to_one(states, edges):
    tables = product(range(states), repeat=len(edges))
    assert sum(2 ** -bits_of(states, edges, targets) for targets in tables) == pytest.approx(1)


@pytest.mark.parametrize(
    "target",
    [lambda state, symbol: state, lambda state, symbol: symbol],
    ids=["every input is ignored", "each event leads to one state"],
)
def test_a_regular_table_costs_a_fraction_of_naming_each_target(target):
    edges = list(product(range(16), (1, 2, 3)))
    assert bits_of(16, edges, [target(*edge) for edge in edges]) < len(edges) * math.log2(16) / 3
