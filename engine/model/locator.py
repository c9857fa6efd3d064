"""Which state a history was in, judged by the steps that came next."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.evidence.events import GAP, action_of, history_of, response_of
from histree.engine.evidence.window import Window
from histree.engine.model.belief import likelihood
from histree.engine.model.machine import NONE, Machine
from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.vectors import counting, floats

HORIZON: Final = 512  # steps that are waited for, at most: enough for a counter as large as a searched machine
_HOPELESS: Final = 16.0  # bits behind the best, at which a state is given up


@final
class Locator:
    """Runs the steps from every state at once. Any state but the `guess` has to pay for its name."""

    def __init__(self, machine: Machine, guess: i64) -> None:
        self._machine = machine
        self._steps: i64 = 0
        self._firsts = counting(machine.states)  # of each run that is left, the state that it began in
        self._states = counting(machine.states)  # the one that it has reached
        self._bits = floats(machine.states, log2(float(machine.states)))
        self._bits[guess] = 0.0
        self.best = guess

    def runs(self) -> i64:
        return len(self._states)

    def advance(self, action: i64, response: i64) -> bool:
        """Take a step, and say whether more could tell nothing."""
        machine, states, bits = self._machine, self._states, self._bits
        least = 1e300
        for run in range(len(states)):
            cell = machine.cell(states[run], action)
            edge = NONE if cell == NONE else machine.answers.get(cell, response, NONE)
            bits[run] -= log2(likelihood(machine, cell, 0 if edge == NONE else machine.weights[edge]))
            states[run] = machine.guess(states[run], action, response) if edge == NONE else machine.targets[edge]
            if bits[run] < least:
                least, self.best = bits[run], self._firsts[run]
        self._steps += 1
        left: i64 = 0
        have_met = True
        for run in range(len(states)):
            if bits[run] < least + _HOPELESS:
                self._firsts[left], states[left], bits[left] = self._firsts[run], states[run], bits[run]
                have_met = have_met and states[left] == states[0]
                left += 1
        if left < len(states):
            self._states = states[:left]
        return have_met or self._steps >= HORIZON

    def dump(self) -> Fields:
        return {
            "best": self.best,
            "steps": self._steps,
            "firsts": packed(self._firsts[: self.runs()]),
            "states": packed(self._states),
            "bits": packed(self._bits[: self.runs()]),
        }

    @staticmethod
    def load(saved: Saved, machine: Machine) -> Locator:
        locator = Locator(machine, saved.integer("best", 0, machine.states - 1))
        locator._steps = saved.integer("steps")
        locator._states = saved.integers("states", -1, 0, machine.states - 1)
        locator._firsts = saved.integers("firsts", locator.runs(), 0, machine.states - 1)
        locator._bits = saved.floats("bits", locator.runs(), -1.0, 1e9)
        return locator


def likeliest_state(machine: Machine, window: Window, time: i64) -> i64:
    """Before the step at this time, judged by its history's steps from there on."""
    locator = Locator(machine, machine.next(NONE, GAP, 0))
    history = history_of(window.event(time))
    for later in range(time, min(window.now, time + 8 * HORIZON)):
        event = window.event(later)
        action = action_of(event)
        if history_of(event) == history and (action >= GAP or locator.advance(action, response_of(event))):
            break
    return locator.best
