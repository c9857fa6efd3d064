"""Between the search's dense tables and the machine that everything else reads."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, START, action_of, response_of
from histree.engine.learners.mdl.fit import MOST_EDGES, MOST_STATES, Fit
from histree.engine.learners.mdl.sample import Sample
from histree.engine.learners.mdl.symbols import Symbols
from histree.engine.model.locator import HORIZON, Locator
from histree.engine.model.machine import OUTSIDE, STAY, Machine
from histree.engine.saving.fields import Saved, require
from histree.engine.vectors import integers


def machine_of(symbols: Symbols, targets: vec[i64], uses: vec[i64]) -> Machine:
    """It has an edge wherever the table was used, or does not do the usual thing."""
    machine = Machine(len(targets) // symbols.size)
    for symbol in range(symbols.size):
        action, response = action_of(symbols.events[symbol]), response_of(symbols.events[symbol])
        if action == START:
            machine.add_edge(OUTSIDE, START, response, targets[symbol], uses[symbol])
        elif action != GAP:
            usual = _usual_target(symbols, targets, uses, symbol)
            machine.set_usual(action, response, usual)
            for state in range(machine.states):
                edge = state * symbols.size + symbol
                if uses[edge] > 0 or targets[edge] != (state if usual == STAY else usual):
                    machine.add_edge(state, action, response, targets[edge], uses[edge])
    most = integers(symbols.distinct_outcomes)
    for edge in range(len(targets)):
        event, outcome = symbols.events[edge % symbols.size], symbols.outcomes[edge % symbols.size]
        if uses[edge] > most[outcome] and action_of(event) != GAP:
            most[outcome] = uses[edge]
            machine.set_entry(response_of(event), targets[edge])
    return machine


def table_of(machine: Machine, sample: Sample) -> vec[i64]:
    symbols = sample.symbols
    targets = integers(machine.states * symbols.size)
    for state in range(machine.states):
        for symbol in range(symbols.size):
            event = symbols.events[symbol]
            targets[state * symbols.size + symbol] = machine.next(state, action_of(event), response_of(event))
    if machine.contexts is None:
        _place_cuts(machine, sample, targets)
    sample.work += 20 * len(targets)
    return targets


def _place_cuts(machine: Machine, sample: Sample, targets: vec[i64]) -> None:
    """A machine that never forgets its state, such as a counter, fits a stretch only from the state it began in."""
    sequence, symbols = sample.sequence, sample.symbols
    placed = integers(symbols.restarts)
    for index in range(len(sequence)):
        cut = sequence[index]
        if cut < symbols.restarts and action_of(symbols.events[cut]) == GAP and not placed[cut]:
            locator = Locator(machine, targets[cut])
            for later in range(index + 1, min(index + 1 + HORIZON, len(sequence))):
                event = symbols.events[sequence[later]]
                sample.work += 10 * locator.runs()
                if action_of(event) >= GAP or locator.advance(action_of(event), response_of(event)):
                    break
            targets[cut], placed[cut] = locator.best, 1


def load_table(saved: Saved, name: str, symbols: Symbols) -> vec[i64]:
    edges: i64 = len(saved.integers(name, -1))
    require(symbols.size > 0 and 0 < edges <= MOST_EDGES and edges % symbols.size == 0, "machine")
    require(edges // symbols.size <= MOST_STATES, "machine")
    return saved.integers(name, edges, 0, edges // symbols.size - 1)


def settled(fit: Fit, kept: i64) -> Fit:
    """The same machine without its unused states, and with each unused edge set to what its symbol usually does.

    The first `kept` states stay, with their edges, since they were learned from events that the sample leaves out.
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
        usual = _usual_target(symbols, fit.targets, fit.uses, symbol)
        for number in range(len(live)):
            edge = symbols.edge(live[number], symbol)
            target = fit.targets[edge]
            if fit.uses[edge] == 0 and max(live[number], target) >= kept:
                target = live[number] if usual == STAY else usual
            targets[number * symbols.size + symbol] = numbers[target]
    fit.sample.work += 4 * len(fit.targets)
    return Fit(fit.sample, targets)


def _usual_target(symbols: Symbols, targets: vec[i64], uses: vec[i64], symbol: i64) -> i64:
    """STAY where most of a symbol's used edges are loops."""
    states: i64 = len(targets) // symbols.size
    votes = integers(states)
    loops: i64 = 0
    best: i64 = 0
    for state in range(states):
        edge = state * symbols.size + symbol
        if uses[edge] > 0:
            target = targets[edge]
            votes[target] += 1
            loops += 1 if target == state else 0
            if votes[target] > votes[best]:
                best = target
    return STAY if loops >= votes[best] else best
