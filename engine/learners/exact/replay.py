"""Runs a table over the whole record, to check it and to count it."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from histree.engine.code_length import BITS_PER_NAT, log2, log_gamma
from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import GAP, START, action_of, detail_of, history_of, pack_event, response_of
from histree.engine.learners.exact.ints import NONE, Ints
from histree.engine.learners.exact.table import Table
from histree.engine.model.machine import OUTSIDE, Machine
from histree.engine.model.tally import Onlooker, Tally
from histree.engine.vectors import floats


@final
class _Stretch:
    """A history's steps since a start or a gap, run from every state that it may have begun in."""

    def __init__(self) -> None:
        self.number: i64 = NONE  # among the stretches whose first state is not given
        self.firsts = Ints()
        self.states = Ints()
        self.age: i64 = 0

    def thin(self) -> None:
        """Of the runs that have met, keep one."""
        met = {self.states[run]: self.firsts[run] for run in range(self.states.size - 1, -1, -1)}
        self.firsts.clear()
        self.states.clear()
        for state in sorted(met):
            self.firsts.push(met[state])
            self.states.push(state)


@final
class Replay:
    def __init__(self, table: Table, archive: Archive, most_contradicted: i64) -> None:
        self.table = table
        self.contradicted: i64 = 0  # steps whose answer is not the table's
        self._archive = archive
        self._firsts = Ints()  # for each stretch whose first state is not given, one that fits
        self.fits = self._check(most_contradicted)  # whether it has an edge for every step, and few are contradicted

    def _check(self, most_contradicted: i64) -> bool:
        archive, table = self._archive, self.table
        stretches: list[_Stretch] = []
        time: i64 = 0
        while time < archive.now:
            time = archive.first_kept(time)
            for event in archive.stretch(time):
                time += 1
                while len(stretches) <= history_of(event):
                    stretches.append(_Stretch())
                stretch, action, response = stretches[history_of(event)], action_of(event), response_of(event)
                if action >= GAP:
                    stretch.states.clear()
                    stretch.number = NONE
                    if action == START and table.landmark.size() == 0:
                        stretch.states.push(table.start(response))
                elif not self._step(stretch, action, response) or self.contradicted > most_contradicted:
                    return False
        return table.states > 0

    def _step(self, stretch: _Stretch, action: i64, response: i64) -> bool:
        table, firsts, states = self.table, stretch.firsts, stretch.states
        if states.size == 0:
            stretch.number, stretch.age = self._firsts.size, 0
            self._firsts.push(0)
            firsts.clear()
            for state in range(table.states):
                firsts.push(state)
                states.push(state)
        if states.size > 1:
            self._sift(stretch, action, response)
        for run in range(states.size):
            edge = table.edge(states[run], action)
            if edge == NONE:
                return False
            states[run] = table.target[edge]
            self.contradicted += 1 if run == 0 and table.answer[edge] != response else 0
        return states.size > 0

    def _sift(self, stretch: _Stretch, action: i64, response: i64) -> None:
        """Keep the runs that give this answer, or else one."""
        firsts, states = stretch.firsts, stretch.states
        stretch.age += 1
        if stretch.age & (stretch.age - 1) == 0:
            stretch.thin()
        kept: i64 = 0
        for run in range(states.size):
            edge = self.table.edge(states[run], action)
            if edge != NONE and self.table.answer[edge] == response:
                firsts[kept] = firsts[run]
                states[kept] = states[run]
                kept += 1
        firsts.size = states.size = max(kept, 1)
        self._firsts[stretch.number] = firsts[0]

    def counted(self) -> Machine:
        """Of a table that fits. A contradicted step is followed, and not counted."""
        archive, table, machine = self._archive, self.table, self.table.machine()
        tally, outvoted = Tally(machine, Onlooker()), Ints()
        number: i64 = 0
        unplaced: dict[int, int] = {}  # for each history, the start or gap that waits for its first step
        time: i64 = 0
        while time < archive.now:
            time = archive.first_kept(time)
            for event in archive.stretch(time):
                time += 1
                history, action, response = history_of(event), action_of(event), response_of(event)
                if action == START and (table.landmark.size() > 0 or table.start(response) == NONE):
                    unplaced[history] = response
                    event = pack_event(GAP, 0, history, 0)
                elif action < GAP:
                    if tally.state(history) == NONE:
                        self._place(tally, history, self._firsts[number], unplaced.pop(history, NONE))
                        number += 1
                    state = tally.state(history)
                    answer = table.answer[state * table.width + action]
                    if answer != response:
                        outvoted.push(machine.edge(state, action, answer))
                        event = pack_event(action, answer, history, detail_of(event))
                tally.add(event)
        for index in range(outvoted.size):
            machine.count(outvoted[index], -1)
        return machine

    def _place(self, tally: Tally, history: i64, state: i64, first: i64) -> None:
        if first != NONE and tally.machine.edge(OUTSIDE, START, first) == NONE:
            tally.machine.add_edge(OUTSIDE, START, first, state, 1)
        tally.place(history, state)

    def bits(self, responses: i64) -> float:
        """A description of the table and its exceptions. An edge may be a loop, or like the last with its event."""
        table = self.table
        states, counts, totals = float(table.states), {0: 0}, floats(table.width)
        lasts: dict[int, int] = {}
        weights = floats(3, 1.0)  # of a loop, the last one's target, and any state
        bits = 2.0 * log2(states) - BITS_PER_NAT * log_gamma(states)  # the states' order says nothing
        for edge in range(len(table.target)):
            target, action = table.target[edge], edge % table.width
            if target != NONE:
                event = action << 20 | table.answer[edge]
                bits -= log2((float(counts.get(event, 0)) + 1.0 / float(responses)) / (totals[action] + 1.0))
                counts[event] = counts.get(event, 0) + 1
                totals[action] += 1.0
                kind = 0 if target == edge // table.width else 1 if target == lasts.get(event, NONE) else 2
                bits -= log2(weights[kind] / sum(weights) / (states if kind == 2 else 1.0))
                weights[kind] += 1.0
                lasts[event] = lasts.get(event, NONE) if kind == 0 else target
        wrong = float(self.contradicted)
        bits += wrong * (log2(float(self._archive.now * responses) / max(wrong, 1.0)) + BITS_PER_NAT)
        return max(bits, 0.0) + float(self._firsts.size) * log2(states)
