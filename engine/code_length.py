"""The description length of one context's responses, which the MDL tree and the state machine share."""

import math
from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

BITS_PER_NAT: Final = 1.4426950408889634


def log2(value: float) -> float:
    return math.log(value) * BITS_PER_NAT


def log_gamma(value: float) -> float:
    """In nats, by Stirling's series. The library's would be a call through Python."""
    shift = 1.0
    while value < 6.0:
        shift *= value
        value += 1.0
    series = (1.0 / 12.0 - 1.0 / (360.0 * value * value)) / value
    return (value - 0.5) * math.log(value) - value + 0.9189385332046727 + series - math.log(shift)


def response_bits(counts: vec[float], distinct: i64, alphabet: float) -> float:
    """Bits to send responses with these counts (the first `distinct` of them, none zero), parameters included.

    One bit says whether there is a single response. If not, one more chooses between two Dirichlet codes:
    a sparse one, of concentration 1 in all, and Krichevsky and Trofimov's, of 1/2 for each response.
    """
    if distinct <= 1:
        return 1.0 + log2(alphabet) if distinct == 1 else 0.0
    return 2.0 + min(_dirichlet(counts, distinct, 1.0 / alphabet, 1.0), _dirichlet(counts, distinct, 0.5, alphabet / 2))


def listing_bits(events: i64, responses: i64) -> float:
    """To say which responses each action has had, at about two bits for each such event."""
    return float(events) * min(2.0, log2(float(max(responses, 1))))


def _dirichlet(counts: vec[float], distinct: i64, each: float, concentration: float) -> float:
    total = 0.0
    nats = float(distinct) * log_gamma(each) - log_gamma(concentration)
    for index in range(distinct):
        total += counts[index]
        nats -= log_gamma(counts[index] + each)
    return (nats + log_gamma(total + concentration)) * BITS_PER_NAT


def expected_information(total: float, distinct: float, concentration: float, alphabet: float) -> float:
    """About how many bits one more try teaches: the expected divergence of the next estimate from this one.

    It is large for an untried context, and falls with the square of the tries, on noise as on anything else.
    """
    each = concentration / alphabet
    novelty = concentration * ((1.0 + each) * math.log(1.0 + 1.0 / each) - 1.0) * (1.0 - distinct / alphabet)
    spread = max(distinct - 1.0, 0.0) / 2.0
    return BITS_PER_NAT * (novelty + spread) / ((total + concentration) * (total + concentration + 1.0))
