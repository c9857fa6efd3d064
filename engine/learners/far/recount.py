"""Counts a new network on all the evidence, and adds up the bits that it would have spent."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import GAP, MAX_HISTORIES, NO_RESPONSE, action_of, history_of, response_of
from histree.engine.evidence.position import Position
from histree.engine.learners.far.network import Network
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.words.alphabets import Alphabets

_SLICE: Final = 4096  # fields of events
_VALUES_A_FIELD: Final = 16  # that take as long to add up as a field takes to count


@final
class Recount:
    def __init__(self, network: Network, bits: float) -> None:
        self.network = network
        self.bits = bits
        self._time: i64 = 0
        self._positions: list[Position] = []

    def _position(self, history: i64) -> Position:
        while len(self._positions) <= history:
            self._positions.append(Position(len(self._positions), self.network.reach))
        return self._positions[history]

    def go_on(self, archive: Archive, alphabets: Alphabets) -> bool:
        """Do a slice, and say whether that reached the present."""
        network = self.network
        work: i64 = sum([1 + table.values // _VALUES_A_FIELD for table in network.tables[1:]]) + 1
        events = max(_SLICE // work, 2)
        if not alphabets.is_open and network.known < alphabets.responses:
            network.cover(min(network.known + events, alphabets.responses))
            return False
        self._time = archive.first_kept(self._time)
        for event in archive.stretch(self._time)[:events]:
            position, action, response = self._position(history_of(event)), action_of(event), response_of(event)
            if action < GAP:
                self.bits -= log2(network.probability(position, action, response, alphabets.is_open))
                network.count(position, action, response)
            elif response != NO_RESPONSE:
                network.cover(response + 1)
            position.advance(action, response)
            self._time += 1
        return self._time == archive.now

    def dump(self) -> Fields:
        positions = [position.dump() for position in self._positions]
        return {"network": self.network.dump(), "bits": self.bits, "time": self._time, "positions": positions}

    def restore(self, saved: Saved, alphabets: Alphabets, now: i64) -> None:
        self.bits, self._time = saved.number("bits", -1.0), saved.integer("time", 0, now)
        positions = saved.items("positions")
        require(len(positions) <= MAX_HISTORIES, "causes")
        for history, fields in enumerate(positions):
            self._position(history).restore(Saved(fields), alphabets.actions, alphabets.responses, now, 1)
