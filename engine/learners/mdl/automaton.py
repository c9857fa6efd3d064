"""A fitted table that stands apart from its sample."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, action_of, response_of
from histree.engine.learners.mdl.fit import MOST_EDGES, MOST_STATES, Fit
from histree.engine.learners.mdl.symbols import Symbols
from histree.engine.rows import Rows
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.vectors import floats, integers
from histree.engine.words.alphabets import Alphabets


@final
class Automaton:
    """The next state for any event. It never changes."""

    def __init__(self, symbols: Symbols, targets: vec[i64], uses: vec[i64]) -> None:
        self.symbols = symbols
        self.targets = targets
        self.uses = uses
        self.states: i64 = len(targets) // symbols.size
        self.tries = floats(self.states * symbols.group_count())  # for each cell
        self._arrivals = integers(self.states)  # by steps, as against anchors
        self._entries = Rows()  # one row: the state that each response has most often led to
        self._entries.add_row()
        most = integers(symbols.distinct_outcomes)
        for edge in range(len(targets)):
            symbol = edge % symbols.size
            if symbol >= symbols.anchors:
                self._arrivals[targets[edge]] += uses[edge]
                self.tries[edge // symbols.size * symbols.group_count() + symbols.groups[symbol]] += float(uses[edge])
            if uses[edge] > most[symbols.outcomes[symbol]] and action_of(symbols.events[symbol]) != GAP:
                most[symbols.outcomes[symbol]] = uses[edge]
                self._entries.put(0, response_of(symbols.events[symbol]), targets[edge])

    def next(self, state: i64, action: i64, response: i64) -> i64:
        symbol = self.symbols.find(action, response)
        if symbol >= 0:
            return self.targets[self.symbols.edge(state, symbol)]
        return 0 if action == GAP else self._entries.get(0, response, 0 if action > GAP else state)

    def is_sure_of(self, anchor: i64) -> bool:
        """One or two episodes may have begun with steps that fit several states, unless this one is only for starts."""
        return self.uses[anchor] > 2 or (self.uses[anchor] > 0 and self._arrivals[self.targets[anchor]] == 0)

    def table_for(self, symbols: Symbols) -> vec[i64]:
        """The same transitions, for another sample."""
        targets = integers(self.states * symbols.size)
        for state in range(self.states):
            for symbol in range(symbols.size):
                event = symbols.events[symbol]
                targets[state * symbols.size + symbol] = self.next(state, action_of(event), response_of(event))
        return targets

    def dump(self) -> Fields:
        return {"events": packed(self.symbols.events), "targets": packed(self.targets), "uses": packed(self.uses)}

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets) -> Automaton:
        symbols = Symbols.load(saved, alphabets)
        targets = load_table(saved, "targets", symbols)
        return Automaton(symbols, targets, saved.integers("uses", len(targets)))


def load_table(saved: Saved, name: str, symbols: Symbols) -> vec[i64]:
    edges: i64 = len(saved.integers(name, -1))
    require(symbols.size > 0 and 0 < edges <= MOST_EDGES and edges % symbols.size == 0, "machine")
    require(edges // symbols.size <= MOST_STATES, "machine")
    return saved.integers(name, edges, 0, edges // symbols.size - 1)


def settled(fit: Fit, kept: i64) -> Fit:
    """The same machine without its unused states, and with each unused edge set to what its symbol usually does.

    The first `kept` states stay, with their edges, since they were learned from events that the sample has lost.
    """
    symbols = fit.sample.symbols
    numbers = fit.live_states()
    for state in range(kept):
        numbers[state] = 1
    live = vec[i64]([state for state in range(fit.states) if numbers[state] == 1])
    for number in range(len(live)):
        numbers[live[number]] = number
    targets = integers(len(live) * symbols.size)
    for symbol in range(symbols.size):
        usual = _usual_target(fit, symbol)
        for number in range(len(live)):
            edge = symbols.edge(live[number], symbol)
            target = fit.targets[edge]
            if fit.uses[edge] == 0 and max(live[number], target) >= kept:
                target = live[number] if usual < 0 else usual
            targets[number * symbols.size + symbol] = numbers[target]
    fit.sample.work += 4 * len(fit.targets)
    return Fit(fit.sample, targets)


def _usual_target(fit: Fit, symbol: i64) -> i64:
    """-1 where most of a symbol's edges are loops."""
    votes = integers(fit.states)
    loops: i64 = 0
    best: i64 = 0
    for state in range(fit.states):
        edge = state * fit.sample.symbols.size + symbol
        if fit.uses[edge] > 0:
            target = fit.targets[edge]
            votes[target] += 1
            loops += 1 if target == state else 0
            if votes[target] > votes[best]:
                best = target
    return -1 if loops >= votes[best] else best
