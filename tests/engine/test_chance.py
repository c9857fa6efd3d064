from collections import Counter

import pytest

from histree.engine.chance import Chance


@pytest.mark.parametrize("seed", [0, 1, -1, -(2**63), 2**64 - 1])
def test_successive_draws_are_even_and_independent(seed):
    chance = Chance(seed)
    pairs = Counter((chance.below(6), int(6 * chance.uniform())) for _ in range(3600))
    assert set(pairs) == {(first, second) for first in range(6) for second in range(6)}
    assert sum((count - 100) ** 2 / 100 for count in pairs.values()) < 75  # chi-squared on 35 degrees, p = 0.0001


def test_different_seeds_give_different_draws():
    seeds = [*range(-50, 50), 2**62, 2**63, -(2**63), 2**64 - 1]
    assert len({Chance(seed).uniform() for seed in seeds}) == len(seeds)
