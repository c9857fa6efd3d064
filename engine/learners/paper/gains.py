"""Quick gains (P2 section 4): after t more of a context's commonest response, its weights take n more bits."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.learners.paper.lengths import weight_bits
from histree.engine.learners.paper.observed import ObservedTree
from histree.engine.learners.paper.pace import FEW_RESPONSES, stride
from histree.engine.learners.paper.weights import best_weights
from histree.engine.saving.fields import Fields, Saved, packed

HORIZON: Final = 256  # the largest t
_COUNT_BITS: Final = 8  # counts that fit in so many bits each, and in one integer together, have their gain remembered
_MEMO_ENTRY_BYTES: Final = 128


def first_rise(counts: vec[i64]) -> tuple[i64, i64]:
    """(t, n), or (0, 0) if the length does not rise within the horizon."""
    search = _Rise(counts)
    return search.between(0, search.weights_after(0), HORIZON, search.weights_after(HORIZON))


@final
class _Rise:
    def __init__(self, counts: vec[i64]) -> None:
        self._counts = counts
        commonest: i64 = 0  # eq. 8
        self._distinct: i64 = 0
        for place in range(len(counts)):
            self._distinct += 1 if counts[place] > 0 else 0
            if counts[place] > counts[commonest]:
                commonest = place
        self._commonest = commonest

    def weights_after(self, times: i64) -> vec[i64]:
        counts = self._counts[:]
        counts[self._commonest] += times
        return best_weights(counts)

    def between(self, early: i64, before: vec[i64], late: i64, after: vec[i64]) -> tuple[i64, i64]:
        """Lengths are linear in the counts, so weights that are best at both ends are best all the way."""
        bits = weight_bits(after) - weight_bits(before)
        # With many responses the weights change too often to follow, and a rise that is undone again is missed.
        if before == after or (bits <= 0 and self._distinct > FEW_RESPONSES):
            return 0, 0
        if late == early + 1:
            return (late, bits) if bits > 0 else (i64(0), i64(0))
        middle = (early + late) >> 1
        weights = self.weights_after(middle)
        times, bits = self.between(early, before, middle, weights)
        return (times, bits) if times > 0 else self.between(middle, weights, late, after)


@final
class Gains:
    """The t and n of each observed node, worked out when they are asked for."""

    def __init__(self, observed: ObservedTree, budget: i64) -> None:
        self._observed = observed
        self._visits = vec[i64]()  # that each node had when its gain was worked out
        self._times = vec[i64]()
        self._bits = vec[i64]()
        self._memo: dict[int, tuple[i64, i64]] = {}
        self._memo_limit = budget // _MEMO_ENTRY_BYTES

    def of(self, node: i64) -> tuple[i64, i64]:
        distinct = self._observed.store.counts.size(node)
        if distinct == 1:
            return 0, 0
        while len(self._visits) <= node:
            self._visits = append(self._visits, 0)
            self._times = append(self._times, 0)
            self._bits = append(self._bits, 0)
        visits = self._observed.visits(node)
        if visits - self._visits[node] >= (stride(visits) if distinct <= FEW_RESPONSES else visits // 8):
            times, bits = self._remembered(self._observed.counts(node))
            self._visits[node], self._times[node], self._bits[node] = visits, times, bits
        return self._times[node], self._bits[node]

    def _remembered(self, counts: vec[i64]) -> tuple[i64, i64]:
        key: i64 = 0
        for count in counts:
            if count >> _COUNT_BITS > 0 or key >> (62 - _COUNT_BITS) > 0:
                return first_rise(counts)
            key = key << _COUNT_BITS | count
        if key not in self._memo:
            if len(self._memo) > self._memo_limit:
                self._memo.clear()
            self._memo[key] = first_rise(counts)
        return self._memo[key]

    def dump(self) -> Fields:
        return {"visits": packed(self._visits), "times": packed(self._times), "bits": packed(self._bits)}

    def restore(self, saved: Saved) -> None:
        self._visits = saved.integers("visits", -1)
        self._times = saved.integers("times", len(self._visits), 0, HORIZON)
        self._bits = saved.integers("bits", len(self._visits))
