"""A table of transitions, run over a sample, and the description length of both."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import BITS_PER_NAT, log2, log_gamma, response_bits
from histree.engine.learners.mdl.sample import Sample
from histree.engine.learners.mdl.target_code import TargetCode
from histree.engine.vectors import floats, integers

MOST_STATES: Final = 200  # these two keep a move within a step's time. Larger machines are the exact learner's
MOST_EDGES: Final = 1 << 16


@final
class Fit:
    """`targets[symbols.edge(state, symbol)]` is the next state. A cell is a state and a group of symbols.

    Only the states and edges that the sample uses are described.
    """

    def __init__(self, sample: Sample, targets: vec[i64]) -> None:
        self.sample = sample
        self.targets = targets
        self.states: i64 = len(targets) // sample.symbols.size
        self.uses = _count_uses(sample, targets)
        self.tries = floats(self.states * sample.symbols.group_count())  # for each cell
        self.cell_bits = floats(len(self.tries))
        self.entropy = 0.0  # the bits that would be left if parameters were free
        self.structure_bits = self._describe_targets()
        self.bits = self._describe_responses() + self.structure_bits
        sample.work += len(sample.sequence) + 2 * len(targets) + 200

    def _describe_responses(self) -> float:
        symbols = self.sample.symbols
        counts = floats(symbols.size)
        bits = 0.0
        for state in range(self.states):
            for group in range(symbols.group_count()):
                distinct: i64 = 0
                total = 0.0
                for symbol in range(symbols.bounds[group], symbols.bounds[group + 1]):
                    uses = self.uses[state * symbols.size + symbol]
                    if uses > 0:
                        counts[distinct] = float(uses)
                        total += float(uses)
                        distinct += 1
                cell = state * symbols.group_count() + group
                self.tries[cell] = total
                self.cell_bits[cell] = response_bits(counts, distinct, self.choices(group))
                bits += self.cell_bits[cell]
                if distinct > 1:
                    for index in range(distinct):
                        self.entropy += counts[index] * log2(total / counts[index])
                    self.sample.work += 40 + 20 * distinct
        return bits

    def choices(self, group: i64) -> float:
        """The number of responses that an action has had."""
        bounds = self.sample.symbols.bounds
        return float(bounds[group + 1] - bounds[group])

    def _describe_targets(self) -> float:
        live: i64 = 0
        for is_live in self.live_states():
            live += is_live
        code = TargetCode(self.sample.symbols, self.states, live)
        bits = 2.0 * log2(float(live)) - BITS_PER_NAT * log_gamma(float(live + 1))  # the states' order says nothing
        for state in range(self.states):
            for symbol in range(self.sample.symbols.size):
                edge = state * self.sample.symbols.size + symbol
                if self.uses[edge] > 0:
                    bits += code.send(state, symbol, self.targets[edge])
                    self.sample.work += 20
        return bits

    def live_states(self) -> vec[i64]:
        """1 for each state that the sample enters."""
        live = integers(self.states)
        for edge in range(len(self.targets)):
            if self.uses[edge] > 0:
                live[self.targets[edge]] = 1
        return live

    def trace(self) -> vec[i64]:
        """The edge that each event of the sample takes."""
        symbols, targets = self.sample.symbols, self.targets
        edges = self.sample.sequence[:]
        state: i64 = 0
        for index in range(len(edges)):
            edge = symbols.edge(state, edges[index])
            edges[index] = edge
            state = targets[edge]
        self.sample.work += len(edges)
        return edges

    def occurrences(self, trace: vec[i64]) -> tuple[vec[i64], vec[i64]]:
        """Indexes into the sample, sorted by edge, and where each edge's begin."""
        begins = integers(len(self.uses) + 1)
        for edge in range(len(self.uses)):
            begins[edge + 1] = begins[edge] + self.uses[edge]
        places = begins[:]
        indexes = integers(len(trace))
        for index in range(len(trace)):
            indexes[places[trace[index]]] = index
            places[trace[index]] += 1
        self.sample.work += len(trace) + len(begins)
        return indexes, begins


def _count_uses(sample: Sample, targets: vec[i64]) -> vec[i64]:
    symbols = sample.symbols
    uses = integers(len(targets))
    state: i64 = 0
    for symbol in sample.sequence:
        edge = symbols.edge(state, symbol)
        uses[edge] += 1
        state = targets[edge]
    return uses


def has_room(states: i64, sample: Sample) -> bool:
    return states <= MOST_STATES and states * sample.symbols.size <= MOST_EDGES
