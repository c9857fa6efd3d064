"""A stretch of the window, laid out for the search: each history in one piece, and each event a symbol."""

from __future__ import annotations

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.events import (
    GAP,
    MAX_HISTORIES,
    NO_RESPONSE,
    START,
    action_of,
    history_of,
    pack_event,
    response_of,
)
from histree.engine.evidence.window import Window
from histree.engine.learners.mdl.symbols import MOST_SYMBOLS, Symbols, action_in, row_of
from histree.engine.rows import Rows
from histree.engine.vectors import integers


@final
class Sample:
    def __init__(self, symbols: Symbols, sequence: vec[i64]) -> None:
        self.symbols = symbols
        self.sequence = sequence  # begins with an anchor
        self.work: i64 = 0  # done on this sample so far, in units of about one event run through a table


def take_sample(window: Window, since: i64) -> Sample | None:
    """The events from this time on; None if they are of too many kinds for a small machine."""
    met = Rows()
    kinds: i64 = 0
    sequence = _by_history(window, since)
    for index in range(len(sequence)):
        row, response = row_of(action_of(sequence[index])), response_of(sequence[index])
        while met.rows() <= row:
            met.add_row()
        kind = met.get(row, response, kinds)
        if kind == kinds:
            if kinds == MOST_SYMBOLS:
                return None
            met.put(row, response, kind)
            kinds += 1
        sequence[index] = kind
    events = vec[i64]()
    symbol_of_kind = integers(kinds)
    for row in range(met.rows()):
        for slot in range(met.first(row), met.end(row)):
            symbol_of_kind[met.value(slot)] = len(events)
            events = append(events, pack_event(action_in(row), met.key(slot), 0, 0))
    for index in range(len(sequence)):
        sequence[index] = symbol_of_kind[sequence[index]]
    return Sample(Symbols(events), sequence)


def _by_history(window: Window, since: i64) -> vec[i64]:
    """A history that is cut at `since` gets a gap of its own, so that the search can find the state there."""
    places = integers(MAX_HISTORIES)
    cut = integers(MAX_HISTORIES)
    for time in range(since, window.now):
        event = window.event(time)
        history = history_of(event)
        if places[history] == 0 and action_of(event) != START:
            cut[history] = 1
        places[history] += 1
    length: i64 = 0
    for history in range(MAX_HISTORIES):
        size = places[history] + cut[history]
        places[history] = length + cut[history]
        length += size
    events = integers(length, pack_event(GAP, NO_RESPONSE, 0, 0))
    for history in range(MAX_HISTORIES):
        if cut[history]:
            events[places[history] - 1] = pack_event(GAP, history, 0, 0)
    for time in range(since, window.now):
        event = window.event(time)
        events[places[history_of(event)]] = event
        places[history_of(event)] += 1
    return events
