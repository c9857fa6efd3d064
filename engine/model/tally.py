"""Runs a machine over the evidence, and counts every step on the edge that it takes."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import (
    GAP,
    MAX_HISTORIES,
    NO_RESPONSE,
    START,
    action_of,
    detail_of,
    history_of,
    is_event,
    response_of,
)
from histree.engine.model.locator import HORIZON, Locator
from histree.engine.model.machine import NONE, OUTSIDE, Machine
from histree.engine.saving.fields import HUGE, Fields, Saved, packed, require
from histree.engine.words.alphabets import Alphabets

_NEW_EDGE_WORK: Final = 10


class Onlooker:
    """Is shown each event just before it is counted."""

    def see(self, event: i64, before: i64, edge: i64) -> None:
        """`before` is the edge that its history took last, and `edge` is its own. Either is NONE at a gap."""


@final
class _Walk:
    """Where one history stands."""

    def __init__(self) -> None:
        self.state: i64 = NONE
        self.edge: i64 = NONE  # that led there
        self.held = vec[i64]()  # an event whose target is unknown, and the steps since
        self.locator: Locator | None = None  # while events are held


@final
class Tally:
    """An event with no known target, or a gap, is held back until the steps after it show where it led.

    So the counts are those of running the finished machine over the events, with none left out.
    """

    def __init__(self, machine: Machine, onlooker: Onlooker) -> None:
        self.machine = machine
        self.time: i64 = 0  # of the first event that it has not read
        self.placed: i64 = 0  # the targets that it had to find
        self._onlooker = onlooker
        self._walks: list[_Walk] = []
        self._work: i64 = 0  # in events, or states followed for a step

    def state(self, history: i64) -> i64:
        """NONE while it is not known."""
        walk = self._walk(history)
        return walk.state if walk.locator is None else NONE

    def place(self, history: i64, state: i64) -> None:
        """After a gap, for a caller that knows where the history stands."""
        self._resume(self._walk(history), state)

    def last_response(self, history: i64) -> i64:
        edge = self._walk(history).edge
        return NO_RESPONSE if edge == NONE else self.machine.responses[edge]

    def read(self, archive: Archive, work: i64) -> bool:
        """Go on through an archive for about so much work, and say whether that reached its end."""
        self._work = 0
        while self.time < archive.now and self._work < work:
            self.time = archive.first_kept(self.time)
            for event in archive.stretch(self.time):
                self.add(event)
                if self._work >= work:
                    break
        return self.time >= archive.now

    def read_all(self, archive: Archive) -> None:
        self.read(archive, HUGE)
        self.finish()

    def finish(self) -> None:
        """Count what is held, by the steps that there are."""
        for walk in self._walks:
            if walk.locator is not None:
                self._release(walk)

    def add(self, event: i64) -> None:
        self._take(self._walk(history_of(event)), event)
        self.time += 1
        self._work += 1

    def _walk(self, history: i64) -> _Walk:
        while len(self._walks) <= history:
            self._walks.append(_Walk())
        return self._walks[history]

    def _take(self, walk: _Walk, event: i64) -> None:
        machine, action, response = self.machine, action_of(event), response_of(event)
        locator = walk.locator
        if locator is not None and action < GAP:
            walk.held = append(walk.held, event)
            self._work += locator.runs()
            if locator.advance(action, response):
                self._release(walk)
            return
        if locator is not None:
            self._release(walk)
        if action == GAP:
            self._onlooker.see(event, walk.edge, NONE)
            walk.state = walk.edge = NONE
            return
        if action < GAP and walk.state == NONE:
            if machine.contexts is None and (self.time > 0 or machine.origin == NONE):
                self._hold(walk, vec[i64](), machine.next(NONE, GAP, 0))
                self._take(walk, event)
                return
            self._resume(walk, machine.next(NONE, GAP, 0))
        edge = machine.edge(OUTSIDE if action == START else walk.state, action, response)
        if edge != NONE and machine.weights[edge] > 0:
            self._count(walk, event, edge)
        elif machine.contexts is not None:
            self._follow(walk, event, NONE)
        else:
            self._hold(walk, vec[i64]([event]), machine.next(walk.state, action, response))

    def _hold(self, walk: _Walk, events: vec[i64], guess: i64) -> None:
        walk.held, walk.locator = events, Locator(self.machine, guess)

    def _resume(self, walk: _Walk, state: i64) -> None:
        walk.state = state
        if self.machine.origin == NONE:
            self.machine.origin = state

    def _release(self, walk: _Walk) -> None:
        """Further new edges among the held steps take their guesses, as they did for the locator."""
        locator = walk.locator
        assert locator is not None
        target = locator.best
        self.placed += 1
        if walk.state == NONE and action_of(walk.held[0]) != START:
            self._resume(walk, target)
            target = NONE
        for event in walk.held:
            self._follow(walk, event, target)
            target = NONE
        walk.held, walk.locator = vec[i64](), None

    def _follow(self, walk: _Walk, event: i64, target: i64) -> None:
        """Count an event that may need a new edge, to this target if there is one."""
        machine, action, response = self.machine, action_of(event), response_of(event)
        source = OUTSIDE if action == START else walk.state
        edge = machine.edge(source, action, response)
        if edge == NONE:
            edge = machine.add_edge(source, action, response, machine.guess(source, action, response), 0)
            self._work += _NEW_EDGE_WORK
        if target != NONE and machine.weights[edge] == 0:
            machine.targets[edge] = target
        self._count(walk, event, edge)

    def _count(self, walk: _Walk, event: i64, edge: i64) -> None:
        machine = self.machine
        self._onlooker.see(event, walk.edge, edge)
        machine.count_event(event, walk.edge, edge)
        if machine.counts[edge] > machine.weights[edge]:
            machine.strengthen(edge, 1)
        walk.state, walk.edge = machine.targets[edge], edge

    def dump(self) -> Fields:
        return {"time": self.time, "placed": self.placed, "walks": [_dumped(walk) for walk in self._walks]}

    def restore(self, saved: Saved, alphabets: Alphabets, now: i64, masks: i64) -> None:
        machine = self.machine
        self.time, self.placed = saved.integer("time", 0, now), saved.integer("placed")
        walks = saved.items("walks")
        require(len(walks) <= MAX_HISTORIES, "tally")
        for history, fields in enumerate(walks):
            walk, part = self._walk(history), Saved(fields)
            walk.state = part.integer("state", NONE, machine.states - 1)
            walk.edge = part.integer("edge", NONE, machine.edges() - 1)
            walk.held = part.integers("held", -1)
            require(len(walk.held) <= HORIZON + 1 and part.has("locator") == (len(walk.held) > 0), "tally")
            for index in range(len(walk.held)):
                action, response = action_of(walk.held[index]), response_of(walk.held[index])
                fits = is_event(action, response, alphabets.actions, alphabets.responses)
                is_start = index == 0 and action == START
                require(fits and (is_start or (action < GAP and detail_of(walk.held[index]) < masks)), "tally")
            if part.has("locator"):
                walk.locator = Locator.load(part.part("locator"), machine)


def _dumped(walk: _Walk) -> Fields:
    locator = None if walk.locator is None else walk.locator.dump()
    return {"state": walk.state, "edge": walk.edge, "held": packed(walk.held), "locator": locator}
