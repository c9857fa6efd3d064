"""The code for where edges lead. It is cheap for the regularities that real machines have."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.learners.mdl.symbols import Symbols
from histree.engine.vectors import floats

_GUESSES: Final = 5


@final
class TargetCode:
    """A mixture of five guesses, weighted by how they have done so far. An edge may lead

    0. anywhere,
    1. back to its own state, as an ignored input does,
    2. where its cell's first edge leads, as a garbled response does,
    3. where the same response led before, as in a maze, or
    4. where the same event led before, or back if that event came back.
    """

    def __init__(self, symbols: Symbols, states: i64, live: i64) -> None:
        self._symbols = symbols
        self._stride = states + 2  # a count for each target, then for loops, then in all
        self._anywhere = 1.0 / float(live)
        self._by_symbol = floats(symbols.size * self._stride)
        self._by_outcome = floats(symbols.distinct_outcomes * self._stride)
        self._weights = floats(2 * _GUESSES, 0.5)  # for a symbol's first edge, and for its later ones
        self._guesses = floats(_GUESSES)
        self._cell: i64 = -1
        self._cell_target: i64 = 0

    def send(self, state: i64, symbol: i64, target: i64) -> float:
        """The bits for one edge. Edges come in order of state and symbol."""
        by_symbol = symbol * self._stride
        by_outcome = self._symbols.outcomes[symbol] * self._stride
        loops, total = self._stride - 2, self._stride - 1
        cell = state * self._symbols.size + self._symbols.groups[symbol] + 1
        loop = 1.0 if target == state else 0.0
        of_symbol = self._by_symbol[by_symbol + total]
        of_outcome = self._by_outcome[by_outcome + total]
        guesses = self._guesses  # -1 where a guess has nothing to go on
        guesses[0] = self._anywhere
        guesses[1] = loop
        guesses[2] = -1.0 if cell != self._cell else 1.0 if target == self._cell_target else 0.0
        guesses[3] = -1.0 if of_outcome == 0.0 else self._by_outcome[by_outcome + target] / of_outcome
        hits = self._by_symbol[by_symbol + target] + loop * self._by_symbol[by_symbol + loops]
        guesses[4] = -1.0 if of_symbol == 0.0 else hits / of_symbol
        probability = self._mix(0 if of_symbol == 0.0 else _GUESSES)
        self._by_symbol[by_symbol + (loops if target == state else target)] += 1.0
        self._by_symbol[by_symbol + total] += 1.0
        self._by_outcome[by_outcome + target] += 1.0
        self._by_outcome[by_outcome + total] += 1.0
        if cell != self._cell:
            self._cell, self._cell_target = cell, target
        return -log2(probability)

    def _mix(self, first: i64) -> float:
        offered = 0.0
        earned = 0.0
        for guess in range(_GUESSES):
            if self._guesses[guess] >= 0.0:
                offered += self._weights[first + guess]
                earned += self._weights[first + guess] * self._guesses[guess]
        for guess in range(_GUESSES):
            if self._guesses[guess] > 0.0:
                self._weights[first + guess] *= 1.0 + self._guesses[guess] / earned
        return earned / offered
