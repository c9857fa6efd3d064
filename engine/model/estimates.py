"""The probabilities that a counted machine gives."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.concentrations import TELLING_TRIES, Concentrations, kind_of
from histree.engine.evidence.events import GAP, NO_RESPONSE, action_of, response_of
from histree.engine.model.belief import UNSURE, Belief
from histree.engine.model.machine import NONE, Machine
from histree.engine.model.tally import Onlooker
from histree.engine.rows import Rows
from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.words.alphabets import Alphabets

_TELLING_MIXED_TRIES: Final = 500.0  # a cell with several responses may still have rare ones to show
_MOST_REFINEMENTS: Final = 1 << 14  # which bounds their memory
_TO_CELL: Final = 20.0  # the concentration that draws a refinement toward its cell, as differences are slight
_REFINEMENT_ODDS: Final = 8.0  # at first, of a cell against its refinement
CELL_ODDS: Final = 1000.0  # at first, of a cell against the fallback: the machine has beaten that as a whole
_SUREST: Final = 1e12  # bounded odds can turn when the world changes
_NEGLIGIBLE: Final = 1e-9  # a state's share of a belief


@final
class Estimates(Onlooker):
    """A cell's counts, smoothed toward a fallback: the probability that the contexts gave.

    A cell with mixed responses has a refinement for each last response, which catches a difference too slight to pay
    for a state. It also has odds against the fallback, which takes over where the cell hides several states.
    """

    def __init__(self, machine: Machine, alphabets: Alphabets) -> None:
        self.machine = machine
        self.concentrations = Concentrations(2, 0.3)
        self.cell_odds = vec[float]()
        self._alphabets = alphabets
        self._refinements = Rows()  # for each cell, the refinement of each last response
        self._counts = Rows()  # for each refinement
        self._totals = vec[float]()
        self._odds = vec[float]()

    def probability(self, belief: Belief, action: i64, response: i64, fallback: float) -> float:
        if belief.state != UNSURE:
            return self._in_state(belief.state, belief.last, action, response, fallback)
        probability = 0.0
        total = 0.0
        for state in range(self.machine.states):
            if belief.weights[state] > _NEGLIGIBLE:
                probability += belief.weights[state] * self._in_state(state, belief.last, action, response, fallback)
                total += belief.weights[state]
        return probability / total

    def weigh(self, belief: Belief, action: i64, response: i64, fallback: float) -> float:
        """As `probability`, for a step that has happened: its cell's odds against the fallback move."""
        cell = NONE if belief.state == UNSURE else self.machine.cell(belief.state, action)
        if cell == NONE or self.machine.distinct[cell] == 0:
            return self.probability(belief, action, response, fallback)
        own = self._own(cell, belief.last, response, fallback)
        probability = self._with_fallback(cell, own, fallback)
        if self.machine.distinct[cell] > 1:
            self.cell_odds[cell] = _bounded(self.cell_odds[cell] * own / fallback)
        return probability

    def _in_state(self, state: i64, last: i64, action: i64, response: i64, fallback: float) -> float:
        cell = self.machine.cell(state, action)
        if cell == NONE or self.machine.distinct[cell] == 0:
            return fallback
        return self._with_fallback(cell, self._own(cell, last, response, fallback), fallback)

    def _with_fallback(self, cell: i64, own: float, fallback: float) -> float:
        if self.machine.distinct[cell] == 1:
            return own
        return (self.cell_odds[cell] * own + fallback) / (self.cell_odds[cell] + 1.0)

    def _own(self, cell: i64, last: i64, response: i64, fallback: float) -> float:
        machine = self.machine
        # Half is the prior, or a response new to both would be paid for twice.
        base = (fallback + self._alphabets.prior(response)) / 2.0
        concentration = self.concentrations.values[kind_of(0, machine.distinct[cell])]
        own = (float(machine.times(cell, response)) + concentration * base) / (machine.tries[cell] + concentration)
        refinement = NONE if machine.distinct[cell] == 1 else self._refinements.get(cell, last, NONE)
        if refinement == NONE:
            return own
        return (self._odds[refinement] * own + self._refined(refinement, response, own)) / (
            self._odds[refinement] + 1.0
        )

    def _refined(self, refinement: i64, response: i64, own: float) -> float:
        count = float(self._counts.get(refinement, response, 0))
        return (count + _TO_CELL * own) / (self._totals[refinement] + _TO_CELL)

    def see(self, event: i64, before: i64, edge: i64) -> None:
        if action_of(event) >= GAP:
            return
        machine, response = self.machine, response_of(event)
        cell = machine.cell_of[edge]
        if cell >= len(self.cell_odds):
            self.cover()
        tries, distinct = machine.tries[cell], machine.distinct[cell]
        if tries == 0.0 or (distinct == 1 and tries >= TELLING_TRIES):
            return
        count, prior = float(machine.times(cell, response)), self._alphabets.prior(response)
        if tries < _TELLING_MIXED_TRIES:
            self.concentrations.learn(kind_of(0, distinct), count, tries, prior, 1.0)
        if distinct > 1:
            last = NO_RESPONSE if before == NONE else machine.responses[before]
            refinement = self._refinements.get(cell, last, NONE)
            if refinement == NONE and len(self._odds) < _MOST_REFINEMENTS:
                refinement = self.add_refinement(cell, last, _REFINEMENT_ODDS)
            if refinement != NONE:
                own = (count + prior) / (tries + 1.0)
                self._odds[refinement] = _bounded(
                    self._odds[refinement] * own / self._refined(refinement, response, own)
                )
                self.refine(refinement, response, 1)

    def cover(self) -> None:
        """Take in the machine's new cells."""
        while len(self.cell_odds) < len(self.machine.tries):
            self.cell_odds = append(self.cell_odds, CELL_ODDS)
            self._refinements.add_row()

    def add_refinement(self, cell: i64, last: i64, odds: float) -> i64:
        refinement = self._counts.add_row()
        self._refinements.put(cell, last, refinement)
        self._totals = append(self._totals, 0.0)
        self._odds = append(self._odds, odds)
        return refinement

    def refine(self, refinement: i64, response: i64, times: i64) -> None:
        self._counts.add(refinement, response, times)
        self._totals[refinement] += float(times)

    def dump(self) -> Fields:
        self.cover()
        return {
            "machine": self.machine.dump(),
            "concentrations": self.concentrations.dump(),
            "cell_odds": packed(self.cell_odds),
            "refinements": self._refinements.dump(),
            "counts": self._counts.dump(),
            "odds": packed(self._odds),
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets, masks: i64) -> Estimates:
        estimates = Estimates(Machine.load(saved.part("machine"), alphabets, masks), alphabets)
        cells: i64 = len(estimates.machine.tries)
        estimates.concentrations.restore(saved.part("concentrations"))
        estimates.cell_odds = saved.floats("cell_odds", cells, 1.0 / _SUREST, _SUREST)
        counts = estimates._counts = Rows.load(saved.part("counts"), -1, alphabets.responses)
        estimates._odds = saved.floats("odds", counts.rows(), 1.0 / _SUREST, _SUREST)
        estimates._refinements = Rows.load(saved.part("refinements"), cells, NO_RESPONSE + 1, 0, counts.rows() - 1)
        estimates._totals = vec[float]([float(counts.total(row)) for row in range(counts.rows())])
        return estimates


def _bounded(odds: float) -> float:
    return max(1.0 / _SUREST, min(odds, _SUREST))
