"""A run of events after which the system has always been in the same state. It stands in for a reset."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import GAP, action_of, history_of, response_of
from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.ints import Ints
from histree.engine.rows import Rows
from histree.engine.vectors import floats

_SAMPLE: Final = 4096  # events
_LONGEST: Final = 32
_MOST_WORK: Final = 40_000
_BLIND_SHARE: Final = 0.1  # of its bits that an answer counts for, even where the last response foretold it
_SAFE: Final = 8.0  # bits in a landmark, past which another state is unlikely to mimic it
_SAFER: Final = 4.0  # more, for each landmark that has failed


@final
class Landmark:
    def __init__(self) -> None:
        self.actions = Ints()
        self.responses = Ints()

    def size(self) -> i64:
        return self.actions.size

    def advance(self, matched: i64, action: i64, response: i64) -> i64:
        """How many of its events have just been passed, after one more event."""
        actions, responses = self.actions, self.responses
        for length in range(min(matched + 1, self.size()), 0, -1):
            fits = actions[length - 1] == action and responses[length - 1] == response
            shift = matched + 1 - length
            index: i64 = 0
            while fits and shift > 0 and index < length - 1:
                fits = actions[index] == actions[index + shift] and responses[index] == responses[index + shift]
                index += 1
            if fits:
                return length
        return 0

    def fingerprint(self) -> i64:
        return (self.actions.fingerprint() + 31 * self.responses.fingerprint()) % 1_000_000_007

    def carry(self, carrier: Carrier) -> None:
        carrier.lists([self.actions, self.responses])


@final
class Survey:
    """One history's latest events, each with the bits that it cost given only the response before it."""

    def __init__(self, archive: Archive, history: i64) -> None:
        self.actions = Ints()
        self.responses = Ints()
        time = max(archive.now - _SAMPLE, 0)
        while time < archive.now:
            time = archive.first_kept(time)
            for event in archive.stretch(time):
                time += 1
                if history_of(event) == history:
                    self.actions.push(action_of(event))
                    self.responses.push(response_of(event))
        self._work: i64 = 0
        self.bits = self._prices(True)
        self.blind_bits = self._prices(False)

    def _prices(self, heeds_last: bool) -> vec[float]:
        """The bits of each response given its action, and perhaps the response before it."""
        bits = floats(self.actions.size)
        numbers: dict[int, int] = {}
        cells, counts, totals = Ints(), Rows(), Ints()
        for at in range(self.actions.size):
            key = self.actions[at] << 20 | (self.responses[max(at - 1, 0)] if heeds_last else 0)
            if key not in numbers:
                numbers[key] = counts.add_row()
                totals.push(0)
            cells.push(numbers[key])
            counts.add(cells[at], self.responses[at], 1)
            totals[cells[at]] += 1
        for at in range(self.actions.size):
            if self.actions[at] < GAP:
                bits[at] = log2(float(totals[cells[at]]) / float(counts.get(cells[at], self.responses[at], 1)))
        return bits

    def find(self, least_bits: float, refuted: list[int]) -> Landmark | None:
        """The one after which the same actions got the same answers, with the most bits of such agreement."""
        best: Landmark | None = None
        groups = self._split(list(range(self.actions.size)), 0)
        length = 1
        while groups and length <= _LONGEST:
            longer: list[list[int]] = []
            for group in sorted(groups, key=len, reverse=True):
                if self._work > _MOST_WORK:
                    return best
                bits = self._agreement(group)
                found = (
                    self._lengthened(group, length, _SAFE + _SAFER * float(len(refuted))) if bits > least_bits else None
                )
                if found is not None and found.fingerprint() not in refuted:
                    best, least_bits = found, bits
                elif bits < 0.0 or found is not None:
                    longer += self._split(group, length)
            groups, length = longer, length + 1
        return best

    def _split(self, ends: list[int], back: i64) -> list[list[int]]:
        """Group places by the event so far before them. One that stands alone shows nothing."""
        groups: dict[int, list[int]] = {}
        for end in ends:
            at = end - back
            if at >= 0 and self.actions[at] != GAP and (back == 0 or self.actions[at + 1] < GAP):
                groups.setdefault(self.actions[at] << 20 | self.responses[at], []).append(end)
        self._work += len(ends)
        return [group for group in groups.values() if len(group) > 1]

    def _agreement(self, ends: list[int]) -> float:
        """Of what followed these places, each up to the next. Negative if the same actions got different answers."""
        stops = set(ends)
        pending = [ends]
        bits = 0.0
        while pending:
            by_action: dict[int, list[int]] = {}
            for before in pending.pop():
                at = before + 1
                self._work += 1
                if at < self.actions.size and self.actions[at] < GAP:
                    alike = by_action.setdefault(self.actions[at], [])
                    if alike and self.responses[alike[0]] != self.responses[at]:
                        return -1.0
                    bits += self.bits[at] + _BLIND_SHARE * self.blind_bits[at] if alike else 0.0
                    alike.append(at)
            for alike in by_action.values():
                if len(alike) > 1:
                    pending.append([at for at in alike if at not in stops])
        return bits

    def _lengthened(self, ends: list[int], length: i64, safe: float) -> Landmark:
        """What nearly always came before may be what made it safe, so that is taken in too."""
        bits = sum([self.bits[ends[0] - back] for back in range(length)])
        for back in range(length, _LONGEST):
            groups = self._split(ends, back)
            most = max(groups, key=len) if groups else []
            if bits >= safe or 3 * len(most) < 2 * len(ends):
                break
            ends = most
            bits += self.bits[ends[0] - back]
            length = back + 1 if self.bits[ends[0] - back] > _BLIND_SHARE else length
        landmark = Landmark()
        for at in range(ends[0] + 1 - length, ends[0] + 1):
            landmark.actions.push(self.actions[at])
            landmark.responses.push(self.responses[at])
        return landmark
