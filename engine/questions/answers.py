"""What two systems answered in one situation, and whether that tells them apart."""

# Not compiled: it runs once for each pair of states.

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from histree.engine.words.labels import Label, Mark

_ROUNDING: Final = 1e-6


class Answers(NamedTuple):
    """No shares at all mean that the action cannot be taken there."""

    shares: Mapping[Any, float]  # of each response
    tries: int | None = None  # None where the shares are exact

    @classmethod
    def counted(cls, counts: Mapping[Any, int]) -> Answers:
        tries = sum(counts.values())
        return cls({response: count / tries for response, count in counts.items()}, tries)


class Difference(NamedTuple):
    """Both answer `actions` alike up to the last. With no actions, it is their first responses that differ."""

    first: Label | Mark
    actions: list[Label]
    responses: list[Label]  # to all but the last action
    answers: tuple[Answers, Answers]


def evidence_against(one: Answers, other: Answers) -> float:
    """The logarithm of an e-value against the two being alike, for the response that tells most.

    Where they are alike, a response reaches an e-value of E with probability at most 1 / E, however the
    experiments were chosen and stopped (Ville's inequality). It is the likelihood under separate
    Krichevsky-Trofimov estimates, over the best that any one probability gives.
    """
    if one.shares == other.shares:
        return -math.inf
    if not one.shares or not other.shares:
        return math.inf
    return max(_for_response(one, other, response) for response in {**one.shares, **other.shares})


def _for_response(one: Answers, other: Answers, response: object) -> float:
    exact = [side.shares.get(response, 0.0) for side in (one, other) if side.tries is None]
    samples = [(round(side.shares.get(response, 0.0) * side.tries), side.tries) for side in (one, other) if side.tries]
    if not samples:
        return math.inf if abs(exact[0] - exact[1]) > _ROUNDING * max(exact) else -math.inf
    hits, tries = map(sum, zip(*samples, strict=True))
    common = exact[0] if exact else hits / tries
    apart = sum(math.lgamma(k + 0.5) + math.lgamma(n - k + 0.5) - math.lgamma(n + 1) for k, n in samples)
    return apart - len(samples) * math.log(math.pi) - _times_log(hits, common) - _times_log(tries - hits, 1 - common)


def _times_log(times: int, probability: float) -> float:
    return 0.0 if times == 0 else times * math.log(probability) if probability > 0 else -math.inf
