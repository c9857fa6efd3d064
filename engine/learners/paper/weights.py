"""P1 eq. 15: the whole-number weights that describe themselves and some counts in the fewest bits.

With N counts and weights that sum to F, the length in nats is A + N ln F, where A sums, over the responses, the length
of the weight f less c ln f. That is concave in (F, A), so the best weights are a corner of the lower convex hull of all
such points. The corner with a given slope is found one response at a time, and bounds rule out most of the hull.
"""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.vectors import integers
from histree.engine.words.codes import natural_length

_NATS_PER_BIT: Final = 0.6931471805599453
_CHEAPEST: Final = 3.0 * _NATS_PER_BIT  # the weights 1 and 2


def best_weights(counts: vec[i64]) -> vec[i64]:
    """Of equally good weights, the smallest. With nothing counted it is 1 for the first response, not all zeros."""
    seen = vec[float](capacity=len(counts))
    for count in counts:
        if count > 0:
            seen = append(seen, float(count))
    found = _Search(seen).run() if len(seen) > 1 else integers(1, 1)
    weights = integers(len(counts))
    taken: i64 = 0
    for index in range(len(counts)):
        if counts[index] > 0:
            weights[index] = found[taken]
            taken += 1
    if taken == 0:
        weights[0] = 1
    return weights


def _length(weight: i64) -> float:
    return _NATS_PER_BIT * float(natural_length(weight))


def _weight_at(count: float, slope: float) -> i64:
    """The f that minimises length(f) - count ln f + slope f: next to count / slope, or the last of a shorter length."""
    if count <= slope:
        return 1
    best = i64(count / slope)
    smooth = slope * float(best) - count * math.log(float(best))
    least = smooth + _length(best)
    last: i64 = 2  # the lengths change after 2, 6, 14, 30, ...
    while last < best:
        last = 2 * last + 2
    above = slope * float(best + 1) - count * math.log(float(best + 1)) + _length(best + 1)
    if above < least:
        best, least = best + 1, above
    while last > 2:
        last = (last - 2) >> 1
        smooth = slope * float(last) - count * math.log(float(last))
        if smooth + _CHEAPEST > least:
            break
        if smooth + _length(last) <= least:
            best, least = last, smooth + _length(last)
    return best


@final
class _Corner:
    def __init__(self, counts: vec[float], slope: float) -> None:
        self.slope = slope
        self.weights = vec[i64](capacity=len(counts))
        self.total = 0.0  # F
        self.length = 0.0
        self.height = 0.0  # A
        for count in counts:
            weight = _weight_at(count, slope)
            self.weights = append(self.weights, weight)
            self.total += float(weight)
            self.length += _length(weight)
            self.height -= count * math.log(float(weight))
        self.height += self.length


@final
class _Search:
    def __init__(self, counts: vec[float]) -> None:
        self._counts = counts
        total, largest, spread = 0.0, 0.0, 0.0
        for count in counts:
            total += count
            largest = max(largest, count)
            spread += count * math.log(count)
        self._total = total
        self._entropy = total * math.log(total) - spread
        self._tie = 1e-9 + 1e-13 * total
        ones = _Corner(counts, largest)
        self._best = ones
        self._least = ones.height + total * math.log(ones.total)

    def run(self) -> vec[i64]:
        ladder = [self._best]
        while ladder[-1].length + self._entropy < self._least - self._tie:
            ladder.append(self._visit(ladder[-1].slope / 4.0))
        for index in range(1, len(ladder)):
            self._search(ladder[index - 1], ladder[index])
        return self._best.weights

    def _visit(self, slope: float) -> _Corner:
        corner = _Corner(self._counts, slope)
        nats = corner.height + self._total * math.log(corner.total)
        if self._may_win(nats, corner.total):
            self._best, self._least = corner, nats
        return corner

    def _may_win(self, nats: float, total: float) -> bool:
        return nats < self._least + (self._tie if total < self._best.total else -self._tie)

    def _search(self, low: _Corner, high: _Corner) -> None:
        """The corners between two others."""
        if high.total - low.total < 2.0:
            return
        chord = (low.height - high.height) / (high.total - low.total)
        if not high.slope < chord < low.slope:
            return
        if self._may_win(self._tangent_bound(low, high, chord), low.total) and self._may_win(
            self._box_bound(low, high), low.total
        ):
            middle = self._visit(chord)
            if low.total < middle.total < high.total:
                self._search(low, middle)
                self._search(middle, high)

    def _tangent_bound(self, low: _Corner, high: _Corner, chord: float) -> float:
        """The length where the two tangents meet."""
        run = (high.total - low.total) * (chord - high.slope) / (low.slope - high.slope)
        return low.height - low.slope * run + self._total * math.log(low.total + run)

    def _box_bound(self, low: _Corner, high: _Corner) -> float:
        """The length if the weights that differ could be any real numbers, at the price of the lower ones."""
        nats = low.length
        fixed, free = 0.0, 0.0  # the weights that agree, and the counts of the others
        for index in range(len(self._counts)):
            count = self._counts[index]
            if low.weights[index] == high.weights[index]:
                fixed += float(low.weights[index])
                nats -= count * math.log(float(low.weights[index]))
            else:
                free += count
                nats -= count * math.log(count)
        ideal = fixed * free / max(self._total - free, 1.0)
        rest = max(low.total - fixed, min(ideal, high.total - fixed))
        return nats - free * math.log(rest / free) + self._total * math.log(fixed + rest)
