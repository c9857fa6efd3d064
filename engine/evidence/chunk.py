"""A run of consecutive events, packed into as few bits as its largest words need."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import action_of, detail_of, history_of, pack_event, response_of
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.vectors import integers

_BITS: Final = 62  # of each word of storage
_WORD: Final = (1 << 20) - 1
_MARKS: Final = 3  # the words that no alphabet has are the largest, and adding this wraps them round to the smallest
_OVERHEAD: Final = 200  # bytes


@final
class Chunk:
    """It never changes, so a model shares it with the learner. Its last event is the one before the time `end`."""

    def __init__(self, end: i64, size: i64, widths: vec[i64], words: vec[i64]) -> None:
        self.end = end
        self.size = size
        self.bits = 0.0  # that the contexts spent on these events: the figure that a machine has to beat
        self.novel = False  # whether it has an event of a kind never seen before
        self.lost = False  # whether it only has a gap for each history, in place of events that were dropped
        self._widths = widths  # of a response, an action, a history and a detail
        self._width: i64 = max(widths[0] + widths[1] + widths[2] + widths[3], 1)
        self._words = words

    def first(self) -> i64:
        return self.end - self.size

    def bytes_used(self) -> i64:
        return 8 * len(self._words) + _OVERHEAD

    def event(self, time: i64) -> i64:
        index = time - self.first()
        each = _BITS // self._width
        return self._unpacked(self._words[index // each] >> (index % each * self._width))

    def events(self) -> vec[i64]:
        events = integers(self.size)
        index: i64 = 0
        each = _BITS // self._width
        for word in self._words:
            for place in range(min(each, self.size - index)):
                events[index + place] = self._unpacked(word >> (place * self._width))
            index += each
        return events

    def _unpacked(self, bits: i64) -> i64:
        widths = self._widths
        response = _low(bits, widths[0])
        action = _low(bits >> widths[0], widths[1])
        bits >>= widths[0] + widths[1]
        detail = _low(bits >> widths[2], widths[3])
        return pack_event((action - _MARKS) & _WORD, (response - _MARKS) & _WORD, _low(bits, widths[2]), detail)

    def dump(self) -> Fields:
        return {
            "end": self.end,
            "size": self.size,
            "bits": self.bits,
            "novel": self.novel,
            "lost": self.lost,
            "widths": packed(self._widths),
            "words": packed(self._words),
        }

    @staticmethod
    def load(saved: Saved, longest: i64) -> Chunk:
        widths = saved.integers("widths", 4, 0, 20)
        require(widths[2] <= 10 and widths[3] <= 12, "evidence")
        size = saved.integer("size", 0, longest)
        chunk = Chunk(saved.integer("end"), size, widths, saved.integers("words", _words_for(size, widths)))
        chunk.bits = saved.number("bits", -1.0, 1e18)
        chunk.novel = saved.flag("novel")
        chunk.lost = saved.flag("lost")
        return chunk


def pack_chunk(events: vec[i64], end: i64) -> Chunk:
    responses: i64 = 0
    actions: i64 = 0
    others: i64 = 0
    for event in events:
        responses |= (response_of(event) + _MARKS) & _WORD
        actions |= (action_of(event) + _MARKS) & _WORD
        others |= event
    widths = vec[i64]([_width(responses), _width(actions), _width(history_of(others)), _width(detail_of(others))])
    width = max(widths[0] + widths[1] + widths[2] + widths[3], 1)
    words = integers(_words_for(len(events), widths))
    word: i64 = 0
    shift: i64 = 0
    for event in events:
        bits = (detail_of(event) << widths[2] | history_of(event)) << widths[1] | (action_of(event) + _MARKS) & _WORD
        if shift + width > _BITS:
            word += 1
            shift = 0
        words[word] |= (bits << widths[0] | (response_of(event) + _MARKS) & _WORD) << shift
        shift += width
    return Chunk(end, len(events), widths, words)


def _words_for(size: i64, widths: vec[i64]) -> i64:
    each = _BITS // max(widths[0] + widths[1] + widths[2] + widths[3], 1)
    return (size + each - 1) // each


def _width(value: i64) -> i64:
    width: i64 = 0
    while value >> width > 0:
        width += 1
    return width


def _low(bits: i64, width: i64) -> i64:
    return bits & ((1 << width) - 1)
