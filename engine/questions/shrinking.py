"""Steadier probabilities for a planner, which would otherwise seek out the cells whose few tries were lucky."""

# Not compiled: it runs once for a plan.

from __future__ import annotations

import math
from collections import Counter
from dataclasses import replace
from typing import Final

from histree.engine.questions.atlas import Atlas

_STRENGTHS: Final = [2.0**power for power in range(-6, 10)]


def shrunk(atlas: Atlas) -> Atlas:
    """Each transition gets as many more counts as makes all the counts likeliest (empirical Bayes)."""
    cells = [moves for own in atlas.cells for moves in own.values()]
    mixed = [moves for moves in cells if len(moves) > 1 and all(move.count for move in moves)]
    if not mixed:
        return atlas
    counts = Counter(move.count for moves in mixed for move in moves)
    totals = Counter((sum(move.count for move in moves), len(moves)) for moves in mixed)

    def likelihood(more: float) -> float:
        parts = sum(times * _log_rising(more, count) for count, times in counts.items())
        return parts - sum(times * _log_rising(more * ways, tries) for (tries, ways), times in totals.items())

    more = max(_STRENGTHS, key=likelihood)
    transitions = []
    for moves in cells:
        tries = sum(move.count for move in moves)
        transitions += [
            replace(move, probability=(move.probability * tries + more) / (tries + more * len(moves))) for move in moves
        ]
    return replace(atlas, transitions=transitions)


def _log_rising(start: float, factors: int) -> float:
    return math.lgamma(start + factors) - math.lgamma(start)
