import math
import random

import numpy
import pytest

from histree import InputError, paper


def fit(counts):
    return tuple(paper.best_weights(dict(enumerate(counts))).values())


@pytest.mark.parametrize(
    ("counts", "weights"),
    [
        ((7, 0), (1, 0)),
        ((9, 1), (2, 1)),
        ((20, 1), (14, 1)),
        ((55, 45), (1, 1)),
        ((70, 30), (2, 1)),
        ((90, 10), (9, 1)),
        ((500, 400), (5, 4)),
    ],
)
def test_best_weights_have_the_reference_values(counts, weights):
    assert fit(counts) == weights


@pytest.mark.parametrize(("responses", "largest"), [(2, 20), (2, 150), (3, 30), (4, 12)])
def test_best_weights_equal_brute_force(slow, responses, largest):
    rng = random.Random(largest)
    for _ in range(40):
        counts = (rng.randint(1, largest), *(int(largest * rng.random() ** 2) for _ in range(responses - 1)))
        assert fit(counts) == slow.best_weights(counts), counts


def test_best_weights_of_large_counts_are_as_short_as_any_on_a_wide_grid(slow):
    rng = random.Random(0)
    grid = numpy.arange(1, 600)
    lengths = numpy.array([slow.omega(int(weight)) for weight in grid])
    for _ in range(40):
        counts = rng.randint(1, 10**6), int(10 ** rng.uniform(3, 6))
        data = sum(counts) * numpy.log2(grid[:, None] + grid) - counts[0] * numpy.log2(grid)[:, None]
        least = (lengths[:, None] + lengths + data - counts[1] * numpy.log2(grid)).min()
        weights = fit(counts)
        assert sum(map(slow.omega, weights)) + slow.data_length(counts, weights) <= least + 1e-6, counts


@pytest.mark.parametrize("counts", [(10**9, 1), (500_000, 400_000, 1), (2**39, 2**38 + 12345, 3), tuple(range(1, 300))])
def test_no_single_change_improves_the_weights_of_lopsided_or_many_counts(slow, counts):
    def length(weights):
        return sum(map(slow.omega, weights)) + slow.data_length(counts, weights)

    weights = fit(counts)
    least = length(weights)
    for place in range(0, len(counts), math.ceil(len(counts) / 20)):
        for other in (weights[place] - 1, weights[place] + 1, weights[place] // 2, 2 * weights[place]):
            assert length((*weights[:place], other, *weights[place + 1 :])) >= least * (1 - 1e-11) - 1e-5


@pytest.mark.parametrize(
    ("counts", "gain"),
    [((1, 1), (11, 3)), ((9, 1), (3, 3)), ((50, 50), (90, 3)), ((500, 500), (96, 6)), ((12, 0), None)],
)
def test_quick_gains_have_the_reference_values(counts, gain):
    assert paper.quick_gain(dict(enumerate(counts))) == gain


def test_a_quick_gain_is_the_first_rise_when_counting_up_one_by_one(slow):
    rng = random.Random(1)
    for _ in range(60):
        counts = tuple(1 + int(10 ** rng.uniform(0, 3)) for _ in range(rng.choice((2, 2, 3, 5))))
        assert paper.quick_gain(dict(enumerate(counts))) == slow.quick_gain(counts, fit), counts


@pytest.mark.parametrize("counts", [{}, {"a": 0}, {"a": -1, "b": 3}, {"a": 0.5}, {"a": 2**70}, [1, 2]])
@pytest.mark.parametrize("function", [paper.best_weights, paper.quick_gain])
def test_what_is_no_table_of_counts_is_refused(function, counts):
    with pytest.raises(InputError, match="count"):
        function(counts)
