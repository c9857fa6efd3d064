import math
from collections import Counter
from itertools import pairwise, product

import pytest
from librt.vecs import vec

from histree.engine.code_length import expected_information, log_gamma, response_bits


def bits_of(responses, alphabet):
    counts = [float(count) for count in Counter(responses).values()]
    return response_bits(vec[float](counts), len(counts), float(alphabet))


def bits_one_by_one(responses, each, alphabet):
    """Under a Dirichlet estimate that gives `each` to every response."""
    return -sum(
        math.log2((responses[:index].count(response) + each) / (index + each * alphabet))
        for index, response in enumerate(responses)
    )


@pytest.mark.parametrize("value", [1e-6, 0.01, 0.5, 1, 2, 5.999, 6, 6.5, 100, 1e6, 1e12])
def test_log_gamma_agrees_with_the_standard_library(value):
    assert log_gamma(float(value)) == pytest.approx(math.lgamma(value), rel=1e-12, abs=1e-6)


@pytest.mark.parametrize(
    ("responses", "alphabet"), [("ab", 2), ("aaaaaaaab" * 9, 2), ("abc" * 30, 3), ("aab" * 9, 500)]
)
def test_mixed_responses_cost_two_bits_more_than_the_better_sequential_code(responses, alphabet):
    best = min(bits_one_by_one(responses, each, alphabet) for each in (0.5, 1 / alphabet))
    assert bits_of(responses, alphabet) == pytest.approx(2 + best, abs=1e-4)


def test_a_certain_response_costs_the_same_however_often_it_comes():
    assert bits_of("a", 8) == bits_of("a" * 1000, 8) == pytest.approx(4)
    assert bits_of("", 8) == 0


@pytest.mark.parametrize(("alphabet", "length"), [(1, 5), (2, 1), (2, 10), (3, 7), (6, 4)])
def test_the_lengths_of_all_sequences_obey_the_kraft_inequality(alphabet, length):
    total = sum(2 ** -bits_of(responses, alphabet) for responses in product(range(alphabet), repeat=length))
    assert 0.499 < total <= 1


@pytest.mark.parametrize("distinct", [1.0, 2.0, 8.0])
def test_expected_information_falls_to_nothing_even_on_noise(distinct):
    gains = [expected_information(tries, distinct, 0.5, 9.0) for tries in (8.0, 16.0, 100.0, 10_000.0)]
    assert all(earlier > later > 0 for earlier, later in pairwise([expected_information(0.0, 0.0, 0.5, 9.0), *gains]))
    assert gains[-1] < 1e-6


@pytest.mark.parametrize("counts", [(500, 500), (700, 200, 100)])
def test_expected_information_is_near_the_expected_divergence_of_the_next_estimate(counts):
    def estimate(counts):
        return [(count + 0.5) / (sum(counts) + 0.5 * len(counts)) for count in counts]

    exact, now = 0.0, estimate(counts)
    for response, probability in enumerate(now):
        after = estimate([count + (index == response) for index, count in enumerate(counts)])
        exact += probability * sum(new * math.log2(new / old) for new, old in zip(after, now, strict=True))
    size = float(len(counts))
    assert expected_information(float(sum(counts)), size, size / 2, size) == pytest.approx(exact, rel=0.05)
