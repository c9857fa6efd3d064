"""The move that points edges at the states that better explain what follows them."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.code_length import log2
from histree.engine.learners.mdl.fit import Fit
from histree.engine.vectors import floats

_HORIZON: Final = 40  # events followed after an edge, if the two runs do not meet sooner
_WITNESSES: Final = 32  # occurrences of an edge that are followed
_HOPELESS: Final = 14.0  # bits behind, at which a target is given up
_MOST_WORK: Final = 500_000  # these two bound the time of a move
_MOST_CHECKS: Final = 10


def redirected(fit: Fit, chance: Chance) -> Fit:
    """A shorter machine, or the same one. Proposals are checked in bulk, and halved where that fails."""
    proposals = _Proposer(fit).proposals(chance)
    spans = [(0, len(proposals))] if proposals else []
    for _ in range(_MOST_CHECKS):
        if not spans:
            break
        first, end = spans.pop()
        targets = fit.targets[:]
        for _, edge, target in proposals[first:end]:
            targets[edge] = target
        trial = Fit(fit.sample, targets)
        if trial.bits < fit.bits - 1e-6:
            fit = trial
        elif end - first > 1:
            middle = (first + end) // 2
            spans += [(middle, end), (first, middle)]
    return fit


@final
class _Proposer:
    """Estimates each change with the probabilities held still, which costs far less than a fit."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self._trace = fit.trace()
        self._indexes, self._begins = fit.occurrences(self._trace)
        self._joining = floats(len(fit.uses))  # the bits for one more event on each edge
        self._staying = floats(len(fit.uses))  # the bits for one of its own events, given the others
        symbols = fit.sample.symbols
        for state in range(fit.states):
            for group in range(symbols.group_count()):
                tries = fit.tries[state * symbols.group_count() + group]
                each = 0.25 / fit.choices(group)
                unused = log2((tries + 0.25) / each)
                for symbol in range(symbols.bounds[group], symbols.bounds[group + 1]):
                    edge = state * symbols.size + symbol
                    uses = float(fit.uses[edge])
                    self._joining[edge] = unused if uses == 0.0 else log2((tries + 0.25) / (uses + each))
                    self._staying[edge] = unused if uses == 0.0 else log2((tries - 0.75) / (uses - 1.0 + each))
        fit.sample.work += 3 * len(fit.uses)

    def proposals(self, chance: Chance) -> list[tuple[float, int, int]]:
        """(change in bits, edge, target), the most promising first."""
        fit = self._fit
        symbols = fit.sample.symbols
        found: list[tuple[float, int, int]] = []
        limit = fit.sample.work + _MOST_WORK
        offset = chance.below(symbols.size)
        for turn in range(symbols.size):
            symbol = (offset + turn) % symbols.size
            votes = self._votes(symbol)
            for state in range(fit.states):
                edge = state * symbols.size + symbol
                if fit.uses[edge] > 0 and fit.sample.work < limit:
                    change, target = self._best_target(state, edge, votes)
                    if target != fit.targets[edge]:
                        found.append((change * (1.0 + chance.uniform()), edge, target))
        return sorted(found)

    def _votes(self, symbol: i64) -> vec[float]:
        """How many of a symbol's edges lead to each state; the last entry counts its loops."""
        fit = self._fit
        votes = floats(fit.states + 1)
        for state in range(fit.states):
            edge = state * fit.sample.symbols.size + symbol
            if fit.uses[edge] > 0:
                votes[fit.states if fit.targets[edge] == state else fit.targets[edge]] += 1.0
        return votes

    def _best_target(self, state: i64, edge: i64, votes: vec[float]) -> tuple[float, i64]:
        fit = self._fit
        present = fit.targets[edge]
        main = self._main_target(edge)
        best, least = present, -0.1
        familiar = self._familiarity(state, present, main, votes) - 1.0  # less its own vote
        for target in range(fit.states):
            if target != present:
                change = self._change(edge, target)
                if change < _HOPELESS:
                    change += log2(familiar / self._familiarity(state, target, main, votes))
                    if change < least:
                        best, least = target, change
        return least, best

    def _main_target(self, edge: i64) -> i64:
        """Where the most used of the cell's other edges leads, or -1."""
        fit = self._fit
        symbols = fit.sample.symbols
        symbol = edge % symbols.size
        group = symbols.groups[symbol]
        main: i64 = -1
        most = fit.uses[edge]
        if group >= 0:
            for other in range(edge - symbol + symbols.bounds[group], edge - symbol + symbols.bounds[group + 1]):
                if fit.uses[other] > most:
                    main, most = fit.targets[other], fit.uses[other]
        return main

    def _familiarity(self, state: i64, target: i64, main: i64, votes: vec[float]) -> float:
        """A rough stand-in for the target code."""
        weight = votes[target] + 1.0 / float(self._fit.states) + (0.5 if target == main else 0.0)
        return weight + votes[self._fit.states] + 0.3 if target == state else weight

    def _change(self, edge: i64, target: i64) -> float:
        """The change in the bits of what follows an edge, if it led to this target."""
        fit = self._fit
        sequence, symbols, targets, trace = fit.sample.sequence, fit.sample.symbols, fit.targets, self._trace
        uses = fit.uses[edge]
        witnesses = min(uses, _WITNESSES)
        change = 0.0
        steps: i64 = 0
        for witness in range(witnesses):
            first = self._indexes[self._begins[edge] + witness * uses // witnesses] + 1
            state = target
            for index in range(first, min(first + _HORIZON, len(sequence))):
                taken = symbols.edge(state, sequence[index])
                steps += 1
                if taken == trace[index]:
                    break
                change += self._joining[taken] - self._staying[trace[index]]
                if change > _HOPELESS:
                    fit.sample.work += 4 + 2 * steps
                    return change
                state = target if taken == edge else targets[taken]
        fit.sample.work += 4 + 2 * steps + 4 * witnesses
        return change * float(uses) / float(witnesses)
