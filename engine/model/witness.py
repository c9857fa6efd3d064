"""Two episodes that took the same actions and got different answers, which no deterministic system gives."""

from __future__ import annotations

from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.chunk import Chunk
from histree.engine.evidence.events import GAP, MAX_HISTORIES, START, action_of, history_of, pack_event, response_of
from histree.engine.model.machine import NONE
from histree.engine.rows import Rows
from histree.engine.vectors import integers

_MEMORY_PER_NODE: Final = 512  # of the tree of episodes, which so takes an eighth. Later ones are only compared with it
_ENOUGH: Final = 1 << 14  # events that are searched for a shorter pair, once there is one


def conflicting_traces(chunks: list[Chunk], memory: i64) -> list[vec[i64]]:
    """The events of both, from their starts to the first answer that differs. Empty if there is no such pair."""
    children = Rows()  # node 0 stands before the starts, and its children are for first responses
    children.add_row()
    parents, events, depths = integers(1, NONE), integers(1), integers(1)
    places = integers(MAX_HISTORIES, NONE)
    best: i64 = NONE
    other: i64 = 0
    left: i64 = _ENOUGH
    for chunk in chunks:
        for event in chunk.events() if left > 0 else vec[i64]():
            left -= 0 if best == NONE else 1
            history, action, response = history_of(event), action_of(event), response_of(event)
            parent = 0 if action == START else NONE if action == GAP else places[history]
            key, plain = response if action == START else action, pack_event(action, response, 0, 0)
            node = NONE if parent == NONE else children.get(parent, key, NONE)
            if node == NONE and parent != NONE and len(parents) < memory // _MEMORY_PER_NODE:
                node = children.add_row()
                children.put(parent, key, node)
                parents, events = append(parents, parent), append(events, plain)
                depths = append(depths, depths[parent] + 1)
            elif node != NONE and events[node] != plain:
                if best == NONE or depths[node] < depths[best]:
                    best, other = node, plain
                node = NONE
            places[history] = node
    if best == NONE:
        return []
    trace = integers(depths[best])
    while best != 0:
        trace[depths[best] - 1], best = events[best], parents[best]
    return [trace, append(trace[: len(trace) - 1], other)]
