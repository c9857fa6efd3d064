"""Events that came interleaved, laid out so that each history is in one piece."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import GAP, MAX_HISTORIES, START, action_of, history_of, pack_event
from histree.engine.vectors import integers


def by_history(run: vec[i64], offset: i64) -> vec[i64]:
    """A history that the run cuts gets a gap of its own, numbered by its place, so its state there can be found."""
    places = integers(MAX_HISTORIES)
    cut = integers(MAX_HISTORIES)
    for event in run:
        history = history_of(event)
        if places[history] == 0 and action_of(event) != START:
            cut[history] = 1
        places[history] += 1
    length: i64 = 0
    for history in range(MAX_HISTORIES):
        size = places[history] + cut[history]
        places[history] = length + cut[history]
        length += size
    events = integers(length)
    for history in range(MAX_HISTORIES):
        if cut[history]:
            events[places[history] - 1] = pack_event(GAP, offset + places[history], 0, 0)
    for event in run:
        events[places[history_of(event)]] = event
        places[history_of(event)] += 1
    return events
