"""Every event of the run, so that whatever is found late can be counted and judged on all of it."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.chunk import Chunk, pack_chunk
from histree.engine.evidence.events import GAP, MAX_HISTORIES, NO_RESPONSE, history_of, pack_event
from histree.engine.saving.fields import Fields, Saved, require

LONGEST_CHUNK: Final = 4096


@final
class Archive:
    """An event takes a byte or two. At the budget, chunks are dropped at random, so the rest is a fair sample.

    The first chunk and the `recent` latest events always stay, and chunks with something new in them go last.
    """

    def __init__(self, budget: i64, recent: i64) -> None:
        self.now: i64 = 0
        self.is_whole = True
        self.chunk_size: i64 = min(recent, LONGEST_CHUNK)
        self._budget = budget
        self._recent = recent
        self._bytes: i64 = 0
        self._chunks: list[Chunk] = []
        self._open = vec[i64]()  # the events after the last chunk
        self._open_bits = 0.0
        self._open_novel = False

    def add(self, event: i64) -> None:
        if len(self._open) >= self.chunk_size:
            self._close()
        self._open = append(self._open, event)
        self.now += 1

    def begin_after(self, gaps: Chunk) -> None:
        """For a run whose first events are gone."""
        gaps.lost = True
        self._append(gaps)
        self.now = gaps.end

    def charge(self, bits: float, novel: bool) -> None:
        """Note what the contexts spent on the latest event, and whether it was the first of its kind."""
        self._open_bits += bits
        if novel:
            self._open_novel = True

    def chunks(self) -> list[Chunk]:
        """Oldest first. The last has the latest events, and may be empty."""
        last = pack_chunk(self._open, self.now)
        last.bits, last.novel = self._open_bits, self._open_novel
        return [*self._chunks, last]

    def kept(self) -> i64:
        """The events that it has."""
        return len(self._open) + sum([chunk.size for chunk in self._chunks if not chunk.lost])

    def bits(self) -> float:
        """What the contexts spent on the events that are kept."""
        bits = self._open_bits
        for chunk in self._chunks:
            bits += chunk.bits
        return bits

    def first_kept(self, time: i64) -> i64:
        """The first time, from this one on, that has an event. Where events were dropped, each history has a gap."""
        return time if self.is_whole or time >= self._opened() else max(time, self._chunk_at(time).first())

    def event(self, time: i64) -> i64:
        """At a time that is kept."""
        return self._open[time - self._opened()] if time >= self._opened() else self._chunk_at(time).event(time)

    def stretch(self, time: i64) -> vec[i64]:
        """The events from a time that is kept to the end of its chunk."""
        if time >= self._opened():
            return self._open[time - self._opened() :]
        chunk = self._chunk_at(time)
        return chunk.events()[time - chunk.first() :]

    def _opened(self) -> i64:
        return self.now - len(self._open)

    def _chunk_at(self, time: i64) -> Chunk:
        low: i64 = 0
        high: i64 = len(self._chunks) - 1
        while low < high:
            middle = (low + high) >> 1
            if self._chunks[middle].end <= time:
                low = middle + 1
            else:
                high = middle
        return self._chunks[low]

    def _close(self) -> None:
        chunk = pack_chunk(self._open, self.now)
        chunk.bits, chunk.novel = self._open_bits, self._open_novel
        self._append(chunk)
        self._open, self._open_bits, self._open_novel = vec[i64](capacity=self.chunk_size), 0.0, False
        if self._bytes > self._budget:
            self._thin()

    def _append(self, chunk: Chunk) -> None:
        if chunk.lost:
            self.is_whole = False
            if self._chunks and self._chunks[-1].lost:
                earlier = self._chunks.pop()
                self._bytes -= earlier.bytes_used()
                chunk = gaps_for([earlier, chunk])
        self._chunks.append(chunk)
        self._bytes += chunk.bytes_used()

    def _thin(self) -> None:
        """Free a sixteenth of the budget. A chunk's lot depends on its time alone, as in reservoir sampling."""
        chunks = self._chunks
        lots = sorted(
            [
                (Chance(chunk.end).uniform() + (1.0 if chunk.novel else 0.0), index)
                for index, chunk in enumerate(chunks)
                if index > 0 and not chunk.lost and chunk.end <= self.now - self._recent
            ]
        )
        excess = self._bytes - self._budget + self._budget // 16
        for _, index in lots:
            if excess > 0:
                excess -= chunks[index].bytes_used()
                chunks[index] = gaps_for([chunks[index]])
        self._chunks, self._bytes = [], 0
        for chunk in chunks:
            self._append(chunk)

    def copy(self) -> Archive:
        twin = Archive(self._budget, self._recent)
        twin._take(self.chunks())
        return twin

    def _take(self, chunks: list[Chunk]) -> None:
        last = chunks[-1]
        for chunk in chunks[:-1]:
            self._append(chunk)
        self.now, self._open, self._open_bits, self._open_novel = last.end, last.events(), last.bits, last.novel

    def dump(self) -> Fields:
        return {"chunks": [chunk.dump() for chunk in self.chunks()]}

    def restore(self, saved: Saved) -> None:
        chunks = [Chunk.load(Saved(fields), LONGEST_CHUNK) for fields in saved.items("chunks")]
        require(len(chunks) > 0 and not chunks[-1].lost, "evidence")
        end: i64 = 0
        for chunk in chunks:
            require(chunk.first() == end or (chunk.lost and chunk.first() > end and chunk.size > 0), "evidence")
            end = chunk.end
        self._take(chunks)


def gaps_for(chunks: list[Chunk]) -> Chunk:
    """What stands in for these consecutive chunks once they are dropped."""
    met = vec[bool]([False] * MAX_HISTORIES)
    for chunk in chunks:
        for event in chunk.events():
            met[history_of(event)] = True
    events = vec[i64]([pack_event(GAP, NO_RESPONSE, history, 0) for history in range(MAX_HISTORIES) if met[history]])
    gaps = pack_chunk(events, chunks[-1].end)
    gaps.lost = True
    return gaps
