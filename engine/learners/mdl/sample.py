"""Part of the evidence, laid out for the search: each history in one piece, and each event a symbol."""

from __future__ import annotations

from typing import final

from librt.vecs import append, extend, vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.chunk import Chunk
from histree.engine.evidence.events import action_of, pack_event, response_of
from histree.engine.evidence.histories import by_history
from histree.engine.learners.mdl.symbols import MOST_SYMBOLS, Symbols, action_in, row_of
from histree.engine.rows import Rows
from histree.engine.vectors import integers


@final
class Sample:
    def __init__(self, symbols: Symbols, sequence: vec[i64]) -> None:
        self.symbols = symbols
        self.sequence = sequence  # begins with a restart
        self.work: i64 = 0  # done on this sample so far, in units of about one event run through a table


def choose_chunks(chunks: list[Chunk], most: i64, chance: Chance) -> list[Chunk]:
    """Up to `most` events, in order. Half are the latest, where the experiments on today's machine are.

    The others are drawn from the whole run, and every other one of them from the chunks that had something new.
    """
    kept = [chunk for chunk in chunks if not chunk.lost]
    chosen: list[Chunk] = []
    room = most
    while kept and room - kept[-1].size >= most // 2:
        room -= kept[-1].size
        chosen.append(kept.pop())
    while kept:
        novel = [index for index in range(len(kept)) if kept[index].novel] if len(chosen) % 2 == 0 else []
        chunk = kept.pop(novel[chance.below(len(novel))] if novel else chance.below(len(kept)))
        room -= chunk.size
        if room < 0:
            break
        chosen.append(chunk)
    return sorted(chosen, key=lambda chunk: chunk.end)


def take_sample(chunks: list[Chunk]) -> Sample | None:
    """None if their events are of too many kinds for a small machine."""
    sequence = _laid_out(chunks)
    met = Rows()
    kinds: i64 = 0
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


def _laid_out(chunks: list[Chunk]) -> vec[i64]:
    sequence, run = vec[i64](), vec[i64]()
    for index in range(len(chunks)):
        run = extend(run, chunks[index].events())
        if index + 1 == len(chunks) or chunks[index + 1].first() > chunks[index].end:
            sequence = extend(sequence, by_history(run, len(sequence)))
            run = vec[i64]()
    return sequence
