"""One round of the search for a machine: on which events, from where, and for how long."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.code_length import listing_bits
from histree.engine.learners.mdl.climb import Climb
from histree.engine.learners.mdl.fit import Fit, has_room
from histree.engine.learners.mdl.sample import Sample
from histree.engine.learners.mdl.tables import settled, table_of
from histree.engine.model.machine import Machine
from histree.engine.saving.fields import Fields, Saved
from histree.engine.vectors import integers
from histree.engine.words.alphabets import Alphabets

_PASSES: Final = 8  # over all cells in vain, after which a round ends: splits are proposed at random
_SEED_HANDICAP: Final = 8.0  # bits for each state: a climb from a small machine usually ends higher
_WORTHWHILE: Final = 8.0  # bits; a smaller change is no reason to search sooner, or to count a machine afresh
# Work is counted in units of about one event run through a table, or 3 ns.
_SLICE: Final = 300_000  # after which no further move begins in this step
_PLAIN_ROUND: Final = 200_000  # where nothing hints at hidden state: a few moves, in case the hint is late
_LEADING_ROUND: Final = 30_000_000  # where a machine is ahead: a tenth of a second, less after each idle round


@final
class Round:
    """Its effort follows its prospects, so that a world with no hidden state pays almost nothing for the search."""

    def __init__(self, alphabets: Alphabets, to_beat: float, share: float, patience: i64) -> None:
        self.share = share  # of the evidence, that the sample has
        self._alphabets = alphabets
        self._to_beat = to_beat  # the contexts' bits on the sample
        self._patience = patience
        self._opening_bits = 0.0
        self._opening_entropy = 0.0
        self._climb: Climb | None = None

    def extend(self, sample: Sample, incumbent: Machine, chance: Chance) -> None:
        """Begin from the machine in use, and keep its states: they may rest on events that the sample leaves out."""
        self._climb = Climb(self._opening(sample, incumbent), incumbent.states, chance)

    def begin(
        self, sample: Sample, previous: Machine | None, offers: list[Machine], hidden: bool, chance: Chance
    ) -> None:
        """Begin from the shortest of the machine so far, one state, and the other learners' machines."""
        start = self._opening(sample, previous if previous is not None and has_room(previous.states, sample) else None)
        allowance = self._allowance(start, hidden, False)
        fits = [Fit(sample, integers(sample.symbols.size))] if start.states > 1 else []
        for offer in offers:
            if has_room(offer.states, sample) and 20 * offer.states * sample.symbols.size <= allowance:
                fits.append(Fit(sample, table_of(offer, sample)))
        for fit in fits:
            if fit.bits + _SEED_HANDICAP * float(fit.states - start.states) < start.bits:
                start = fit
        self._climb = Climb(settled(start, 0), 0, chance)

    def _opening(self, sample: Sample, machine: Machine | None) -> Fit:
        fit = Fit(sample, integers(sample.symbols.size) if machine is None else table_of(machine, sample))
        self._opening_bits, self._opening_entropy = fit.bits, fit.entropy
        return fit

    def work(self, hidden: bool) -> Fit | None:
        """Do one slice, and return the best machine if the round has ended."""
        climb = self._climb
        assert climb is not None
        sample = climb.best.sample
        limit = sample.work + _SLICE
        while sample.work < limit:
            if sample.work > self._allowance(climb.best, hidden, climb.kept > 0) or climb.passes() >= _PASSES:
                return climb.finish()
            climb.step()
        return None

    def _allowance(self, fit: Fit, hidden: bool, is_in_use: bool) -> i64:
        if fit.states > 1 and (is_in_use or self.saving(fit) > 0.0):
            return _LEADING_ROUND // (1 + 2 * self._patience)
        if not hidden:
            return _PLAIN_ROUND
        if self._alphabets.actions == 1:  # with no actions there are no idle steps, and contexts miss little
            return _PLAIN_ROUND + 4 * len(fit.sample.sequence)
        return 5 * _PLAIN_ROUND + 200 * len(fit.sample.sequence)

    def saving(self, fit: Fit) -> float:
        """The bits by which a machine describes the sample more briefly than the contexts did."""
        symbols = fit.sample.symbols
        return self._to_beat - fit.bits - listing_bits(symbols.size - symbols.restarts, self._alphabets.responses)

    def may_lead(self, fit: Fit) -> bool:
        """On all the evidence, over which the cost of the machine itself is spread, as the contexts' was."""
        own_cost = self._to_beat - self.saving(fit) - fit.entropy
        return fit.states > 1 and fit.entropy + self.share * own_cost < self._to_beat

    def has_improved(self, fit: Fit) -> bool:
        assert self._climb is not None
        if (
            self._climb.kept > 0
        ):  # what the sample leaves out looks like nothing to describe, so only a better fit counts
            return fit.bits < self._opening_bits - _WORTHWHILE and fit.entropy < self._opening_entropy - _WORTHWHILE
        return fit.bits < 0.996 * self._opening_bits - _WORTHWHILE

    def dump(self) -> Fields:
        assert self._climb is not None
        return {
            "share": self.share,
            "to_beat": self._to_beat,
            "opening_bits": self._opening_bits,
            "opening_entropy": self._opening_entropy,
            "climb": self._climb.dump(),
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets, patience: i64, chance: Chance) -> Round:
        loaded = Round(alphabets, saved.number("to_beat", -1e3), saved.number("share", 0.0, 1.0), patience)
        loaded._opening_bits = saved.number("opening_bits", -1e300)
        loaded._opening_entropy = saved.number("opening_entropy")
        loaded._climb = Climb.load(saved.part("climb"), alphabets, chance)
        return loaded
