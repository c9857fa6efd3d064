"""When to search for a machine, and for how long."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.code_length import log2
from histree.engine.evidence.window import Window
from histree.engine.learners.mdl.automaton import Automaton, settled
from histree.engine.learners.mdl.climb import Climb
from histree.engine.learners.mdl.context_graph import context_table
from histree.engine.learners.mdl.fit import Fit, has_room
from histree.engine.learners.mdl.sample import Sample, take_sample
from histree.engine.learners.tree.forest import Forest
from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.vectors import floats, integers
from histree.engine.words.alphabets import Alphabets

_LONGEST_SAMPLE: Final = 1 << 16
_MARKS: Final = 64  # places in the longest sample at which one may begin
_FIRST_ROUND: Final = 48
_PASSES: Final = 8  # over all cells in vain, after which a round ends: splits are proposed at random
_SEED_HANDICAP: Final = 8.0  # bits for each state: a climb from a small machine usually ends higher
# Work is counted in units of about one event run through a table.
_SLICE: Final = 300_000  # after which no further move begins in this step
_PLAIN_ROUND: Final = 200_000
_LEADING_ROUND: Final = 30_000_000


@final
class Search:
    """It works in rounds, each on the latest events. Work is counted, never timed, so a seed gives one run."""

    def __init__(self, alphabets: Alphabets, window: Window, forest: Forest, seed: int) -> None:
        self.found: Automaton | None = None  # by the latest round
        self.saving = 0.0  # its bits less than the tree's, on that round's sample
        self.leads = False  # whether it is the better model
        self.improved = False  # whether that round shortened the machine that it began with
        self.incumbent = False  # whether the round only adds to the machine in use, which is ahead by its record
        self.due: i64 = _FIRST_ROUND  # the time of the next slice
        self._alphabets = alphabets
        self._window = window
        self._forest = forest
        self._chance = Chance(seed + 1)
        self._span = min(_LONGEST_SAMPLE, window.capacity) // _MARKS
        self._mark: i64 = 0  # the span that the latest event is in
        self._mark_ends = self._span
        self._marks = floats(_MARKS)  # the tree's bits in each of the latest spans of time
        self._tree_bits = 0.0  # on the sample
        self._climb: Climb | None = None
        self._opening_bits = 0.0
        self._opening_entropy = 0.0
        self._patience: i64 = 0  # rounds in a row that changed nothing

    def note(self, tree_bits: float) -> None:
        """Record what the tree spent on the window's latest event."""
        if self._window.now > self._mark_ends:
            self._find_mark()
            self._marks[self._mark] = 0.0
        self._marks[self._mark] += tree_bits

    def _find_mark(self) -> None:
        span = max(self._window.now - 1, 0) // self._span
        self._mark, self._mark_ends = span % _MARKS, (span + 1) * self._span

    def has_lost_events(self) -> bool:
        """Whether the run has outgrown a sample."""
        return self._window.now > _MARKS * self._span

    def work(self, winner: Automaton | None) -> bool:
        """Do one slice, and say whether a round ended. `winner` is the machine in use, if it predicts best."""
        climb = self._climb
        if climb is None:
            self._begin(winner if self.has_lost_events() else None)
            return False
        self.incumbent = climb.kept > 0
        sample = climb.best.sample
        limit = sample.work + _SLICE
        while sample.work < limit:
            if sample.work > self._allowance(climb.best) or climb.passes() >= _PASSES:
                self._end(climb.finish())
                return True
            climb.step()
        return False

    def _saving(self, fit: Fit) -> float:
        symbols = fit.sample.symbols
        listing = float(symbols.size - symbols.anchors) * min(2.0, log2(float(max(self._alphabets.responses, 1))))
        return self._tree_bits - fit.bits - listing

    def _is_ahead(self, fit: Fit) -> bool:
        """Once samples leave out the start of the run, the tree has the advantage of all that it learned there."""
        return fit.states > 1 and (self.incumbent or self._saving(fit) > 0.0)

    def _allowance(self, fit: Fit) -> i64:
        """Little where the last response is state enough, and much where a machine is ahead of the tree."""
        if self._is_ahead(fit):
            return _LEADING_ROUND // (1 + 2 * self._patience)
        if not self._forest.best_tree().looks_past_last_response():
            return _PLAIN_ROUND
        if self._alphabets.actions == 1:  # with no actions there are no idle steps, and trees miss little
            return _PLAIN_ROUND + 4 * len(fit.sample.sequence)
        return 5 * _PLAIN_ROUND + 200 * len(fit.sample.sequence)

    def _begin(self, incumbent: Automaton | None) -> None:
        now = self._window.now
        first_span = max(0, (now - 1) // self._span - _MARKS + 1)
        sample = take_sample(self._window, first_span * self._span)
        if sample is None or sample.symbols.group_count() == 0 or not _fits(incumbent, sample):
            self.due = 2 * now
            return
        self._tree_bits = 0.0
        for bits in self._marks:
            self._tree_bits += bits
        self.incumbent = incumbent is not None
        if incumbent is None:
            self._climb = Climb(self._start(sample), 0, self._chance)
        else:
            self._climb = Climb(self._opening(sample, incumbent), incumbent.states, self._chance)

    def _opening(self, sample: Sample, automaton: Automaton | None) -> Fit:
        fit = Fit(sample, integers(sample.symbols.size) if automaton is None else automaton.table_for(sample.symbols))
        self._opening_bits, self._opening_entropy = fit.bits, fit.entropy
        return fit

    def _start(self, sample: Sample) -> Fit:
        """The shortest of one state, the closed context graph, and the machine so far."""
        start = self._opening(sample, self.found if _fits(self.found, sample) else None)
        for table in (
            integers(sample.symbols.size),
            context_table(self._forest.best_tree(), sample, self._allowance(start)),
        ):
            if len(table) > 0:
                fit = Fit(sample, table)
                if fit.bits + _SEED_HANDICAP * float(fit.states - start.states) < start.bits:
                    start = fit
        return settled(start, 0)

    def _end(self, best: Fit) -> None:
        self._climb = None
        self.found = Automaton(best.sample.symbols, best.targets, best.uses)
        self.saving = self._saving(best)
        self.leads = self._is_ahead(best)
        self.improved = best.bits < 0.996 * self._opening_bits - 8.0
        if self.incumbent:
            # What the sample has lost looks like nothing to describe, so only a better fit counts.
            self.improved = best.bits < self._opening_bits - 8.0 and best.entropy < self._opening_entropy - 32.0
        self._patience = 0 if self.improved else self._patience + (3 if self.incumbent else 1)
        now = self._window.now
        if self.leads:
            self.due = now + 16 + min(now, now * (self._patience + 1) // 6)
        else:
            eager = now < 2048 and self._alphabets.actions > 1
            self.due = now + (now // 3 if eager else now if now < _LONGEST_SAMPLE // 2 else 3 * now)

    def dump(self) -> Fields:
        return {
            "found": None if self.found is None else self.found.dump(),
            "saving": self.saving,
            "due": self.due,
            "chance": self._chance.state,
            "marks": packed(self._marks),
            "tree_bits": self._tree_bits,
            "climb": None if self._climb is None else self._climb.dump(),
            "opening_bits": self._opening_bits,
            "opening_entropy": self._opening_entropy,
            "patience": self._patience,
        }

    def restore(self, saved: Saved) -> None:
        if saved.has("found"):
            self.found = Automaton.load(saved.part("found"), self._alphabets)
        if saved.has("climb"):
            self._climb = Climb.load(saved.part("climb"), self._alphabets, self._chance)
        self._find_mark()
        self.saving = saved.number("saving", -1e300)
        self.due = saved.integer("due")
        self._chance.state = saved.integer("chance")
        self._marks = saved.floats("marks", _MARKS, -1.0)
        self._tree_bits = saved.number("tree_bits", -1e3)
        self._opening_bits = saved.number("opening_bits", -1e300)
        self._opening_entropy = saved.number("opening_entropy")
        self._patience = saved.integer("patience", 0, 1 << 20)


def _fits(automaton: Automaton | None, sample: Sample) -> bool:
    return automaton is None or has_room(automaton.states, sample)
