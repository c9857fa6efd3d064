"""The move that gives the machine one more bit of memory, to explain a cell with mixed responses.

From each occurrence of the cell it walks back through the sample. Each edge on the way is either decisive, so that
it sets the bit, or transparent, so that it carries the bit along. All edges start decisive, and those that tell least
about the response become transparent one by one. The states that carry the bit are then doubled.
"""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.code_length import BITS_PER_NAT, log2, log_gamma
from histree.engine.learners.mdl.fit import Fit, has_room
from histree.engine.vectors import floats, integers

_WITNESSES: Final = 200  # of the response in question, and of the others. These three bound the time of a move
_FURTHEST: Final = 200  # events walked back
_MOST_STAGES: Final = 120
_LEAST_GAIN: Final = 3.0  # bits; these two only screen proposals, and the description length judges them
_CARRIER_BITS: Final = 2.0
_NEVER: Final = 1 << 30


@final
class Splitter:
    def __init__(self, fit: Fit, chance: Chance) -> None:
        self._fit = fit
        self._chance = chance
        self._trace = fit.trace()
        self._indexes, self._begins = fit.occurrences(self._trace)
        self._origins = vec[i64]()  # for each witness, its index in the sample
        self._marked: i64 = 0  # the witnesses before this one gave the response in question
        self._reached = vec[i64]()  # for each witness, the index of its nearest decisive event
        self._stages = vec[i64]()  # for each edge, the stage from which it is transparent
        self._hits = floats(len(fit.uses))  # for each edge, the marked witnesses that rest on it
        self._misses = floats(len(fit.uses))
        self._bearing = vec[i64]()  # the edges that witnesses rest on, or did
        self._passed = vec[i64]()  # for each state, the stage at which a witness first walked through it

    def propose(self, state: i64, group: i64) -> vec[i64]:
        """A larger table, or an empty one if nothing in the past tells this cell's responses apart."""
        fit = self._fit
        if not self._call_witnesses(state, group):
            return vec[i64]()
        self._stages = integers(len(fit.uses), _NEVER)
        if self._chance.below(2) == 0 and fit.states > 1:
            self._see_through_loops()
        self._rest_witnesses(0)
        baseline = _binary_bits(float(self._marked), float(len(self._origins) - self._marked))
        best_stage: i64 = -1
        least = baseline - _LEAST_GAIN
        for stage in range(_MOST_STAGES):
            bits, vaguest = self._survey()
            bits += _CARRIER_BITS * float(len(self._carriers(state, stage)) - 1)
            if bits < least:
                best_stage, least = stage, bits
            if vaguest < 0 or stage > best_stage + 30:
                break
            self._make_transparent(vaguest, stage + 1)
        if best_stage < 0:
            return vec[i64]()
        self._rest_witnesses(best_stage)
        return self._doubled(self._carriers(state, best_stage), best_stage)

    def _call_witnesses(self, state: i64, group: i64) -> bool:
        fit = self._fit
        symbols = fit.sample.symbols
        first, end = state * symbols.size + symbols.bounds[group], state * symbols.size + symbols.bounds[group + 1]
        used = vec[i64]([edge for edge in range(first, end) if fit.uses[edge] > 0])
        if len(used) < 2:
            return False
        chosen = self._trace[
            self._indexes[self._begins[first] + self._chance.below(self._begins[end] - self._begins[first])]
        ]
        if self._chance.below(2) == 0:
            chosen = used[self._chance.below(len(used))]
        self._origins = vec[i64]()
        self._call(chosen, fit.uses[chosen])
        self._marked = len(self._origins)
        for edge in used:
            if edge != chosen:
                self._call(edge, self._begins[end] - self._begins[first] - fit.uses[chosen])
        return True

    def _call(self, edge: i64, of_its_side: i64) -> None:
        uses = self._fit.uses[edge]
        witnesses = uses if of_its_side <= _WITNESSES else 1 + uses * _WITNESSES // of_its_side
        for witness in range(witnesses):
            self._origins = append(self._origins, self._indexes[self._begins[edge] + witness * uses // witnesses])

    def _see_through_loops(self) -> None:
        """Most of a protocol's inputs are ignored, and would each take a stage to become transparent."""
        fit = self._fit
        symbols = fit.sample.symbols
        for state in range(fit.states):
            for edge in range(state * symbols.size + symbols.restarts, (state + 1) * symbols.size):
                if fit.targets[edge] == state:
                    self._stages[edge] = 0
        fit.sample.work += len(fit.targets)

    def _rest_witnesses(self, stage: i64) -> None:
        for edge in self._bearing:
            self._hits[edge] = self._misses[edge] = 0.0
        self._bearing = vec[i64]()
        self._reached = self._origins[:]
        self._passed = integers(self._fit.states, _NEVER)
        for witness in range(len(self._origins)):
            self._walk_back(witness, stage)

    def _walk_back(self, witness: i64, stage: i64) -> None:
        """The sample begins with a restart, which is never transparent."""
        index = self._reached[witness] - 1
        size = self._fit.sample.symbols.size
        while self._stages[self._trace[index]] <= stage and self._origins[witness] - index < _FURTHEST:
            state = self._trace[index] // size
            self._passed[state] = min(self._passed[state], stage)
            index -= 1
        self._fit.sample.work += 4 + 3 * (self._reached[witness] - index)
        self._reached[witness] = index
        edge = self._trace[index]
        if self._hits[edge] + self._misses[edge] == 0.0:
            self._bearing = append(self._bearing, edge)
        if witness < self._marked:
            self._hits[edge] += 1.0
        else:
            self._misses[edge] += 1.0

    def _make_transparent(self, edge: i64, stage: i64) -> None:
        self._stages[edge] = stage
        self._hits[edge] = self._misses[edge] = 0.0
        for witness in range(len(self._origins)):
            if self._trace[self._reached[witness]] == edge:
                self._walk_back(witness, stage)
        self._fit.sample.work += len(self._origins) // 2

    def _survey(self) -> tuple[float, i64]:
        """The bits for the witnesses' responses given their decisive edges, and an edge that decides badly."""
        bits = 0.0
        vaguest: i64 = -1
        most = 0.0
        for edge in self._bearing:
            hits, misses = self._hits[edge], self._misses[edge]
            if hits + misses > 0.0:
                bits += _binary_bits(hits, misses)
                doubt = hits * misses / (hits + misses)
                if doubt > 0.0 and edge >= self._fit.sample.symbols.restarts and self._stages[edge] == _NEVER:
                    doubt *= 0.3 + self._chance.uniform()
                    if doubt > most:
                        vaguest, most = edge, doubt
                    self._fit.sample.work += 20
        self._fit.sample.work += 2 * len(self._bearing) + self._fit.states
        return bits, vaguest

    def _carriers(self, state: i64, stage: i64) -> vec[i64]:
        """The states that must remember the bit."""
        return vec[i64]([other for other in range(self._fit.states) if other == state or self._passed[other] <= stage])

    def _doubled(self, carriers: vec[i64], stage: i64) -> vec[i64]:
        """The new states are those in which the bit has its rarer value."""
        fit = self._fit
        size = fit.sample.symbols.size
        if not has_room(fit.states + len(carriers), fit.sample):
            return vec[i64]()
        twins = integers(fit.states, -1)
        for index in range(len(carriers)):
            twins[carriers[index]] = fit.states + index
        leanings = self._leanings()
        targets = integers((fit.states + len(carriers)) * size)
        for edge in range(len(fit.targets)):
            state, target = edge // size, fit.targets[edge]
            carries = self._stages[edge] <= stage and twins[state] >= 0
            sets = twins[target] >= 0 and not carries and leanings[edge] > 0.0
            targets[edge] = twins[target] if sets else target
            if twins[state] >= 0:
                targets[twins[state] * size + edge % size] = (
                    twins[target] if carries and twins[target] >= 0 else targets[edge]
                )
        fit.sample.work += 6 * len(targets)
        return targets

    def _leanings(self) -> vec[float]:
        """For each edge, above 0 if it should set the bit. An edge with no witness goes with its symbol's others."""
        fit = self._fit
        size = fit.sample.symbols.size
        marked, others = float(self._marked), float(len(self._origins) - self._marked)
        sign = 1.0 if marked <= others else -1.0
        by_symbol = floats(size)
        leanings = floats(len(fit.targets))
        for edge in self._bearing:
            leanings[edge] = sign * (self._hits[edge] / marked - self._misses[edge] / others)
            by_symbol[edge % size] += leanings[edge]
        for edge in range(len(leanings)):
            if leanings[edge] == 0.0:
                leanings[edge] = by_symbol[edge % size]
        return leanings


def _binary_bits(hits: float, misses: float) -> float:
    """Half of the prior is on a certain outcome, and half is uniform over the rates."""
    if hits == 0.0 or misses == 0.0:
        return -log2(0.25 + 0.5 / (hits + misses + 1.0))
    return 1.0 + BITS_PER_NAT * (log_gamma(hits + misses + 2.0) - log_gamma(hits + 1.0) - log_gamma(misses + 1.0))
