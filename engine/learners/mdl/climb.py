"""One round of the search: a climb toward shorter machines on one sample, a bounded move at a time."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.learners.mdl.fit import Fit
from histree.engine.learners.mdl.merge import merged
from histree.engine.learners.mdl.redirect import redirected
from histree.engine.learners.mdl.sample import Sample
from histree.engine.learners.mdl.split import Splitter
from histree.engine.learners.mdl.symbols import Symbols
from histree.engine.learners.mdl.tables import load_table, settled
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.words.alphabets import Alphabets

_REDIRECT: Final = 0
_MERGE: Final = 1
_SPLIT: Final = 2
_PROMISING: Final = 8.0  # bits that a trial must explain, to be worth tidying
_MOST_WORK: Final = 500_000  # in looking for a split, in one move


@final
class Climb:
    """A split seldom pays at once. It becomes the trial, is tidied by redirects and merges, and only then is judged."""

    def __init__(self, best: Fit, kept: i64, chance: Chance) -> None:
        self.best = best
        self.kept = kept  # the first states, which may not be merged away
        self.fruitless: i64 = 0  # cells tried since the best machine last changed
        self._chance = chance
        self._trial = best
        self._move: i64 = _REDIRECT
        self._cell: i64 = 0

    def passes(self) -> i64:
        """How many times every cell has been tried in vain."""
        return self.fruitless // max(len(self.best.tries), 1)

    def step(self) -> None:
        before = self._trial
        if self._move == _SPLIT:
            self._split()
        elif self._move == _REDIRECT:
            self._trial = redirected(before, self._chance)
            if before.bits - self._trial.bits < 2.0:
                self._move = _MERGE
            if self._trial.bits > self.best.bits and self._trial.entropy > self.best.entropy - _PROMISING:
                self._judge()
        else:
            newest = self.best.states if before.bits > self.best.bits else self.kept
            self._trial = merged(before, newest, self._chance)
            if self._trial is before:
                self._judge()
            else:
                self._move = _REDIRECT

    def finish(self) -> Fit:
        self._judge()
        return self.best

    def _judge(self) -> None:
        if self._trial.bits < self.best.bits:
            if self._trial.bits < self.best.bits - 4.0:
                self.fruitless = 0
            self.best = settled(self._trial, self.kept)
        self._trial = self.best
        self._move = _SPLIT

    def _split(self) -> None:
        best = self.best
        groups = best.sample.symbols.group_count()
        splitter = Splitter(best, self._chance)
        limit = best.sample.work + _MOST_WORK
        for _ in range(len(best.tries)):
            self._cell = (self._cell + 1) % len(best.tries)
            self.fruitless += 1
            targets = splitter.propose(self._cell // groups, self._cell % groups)
            if len(targets) > 0:
                self._trial = Fit(best.sample, targets)
                self._move = _REDIRECT
                return
            if best.sample.work > limit:
                return

    def dump(self) -> Fields:
        sample = self.best.sample
        return {
            "events": packed(sample.symbols.events),
            "sequence": packed(sample.sequence),
            "work": sample.work,
            "best": packed(self.best.targets),
            "trial": packed(self._trial.targets),
            "kept": self.kept,
            "fruitless": self.fruitless,
            "move": self._move,
            "cell": self._cell,
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets, chance: Chance) -> Climb:
        symbols = Symbols.load(saved, alphabets)
        sequence: vec[i64] = saved.integers("sequence", -1, 0, symbols.size - 1)
        require(len(sequence) > 0 and sequence[0] < symbols.restarts, "search")
        sample = Sample(symbols, sequence)
        best = Fit(sample, load_table(saved, "best", symbols))
        climb = Climb(best, saved.integer("kept", 0, best.states), chance)
        climb._trial = Fit(sample, load_table(saved, "trial", symbols))
        require(climb._trial.states >= best.states, "search")
        climb.fruitless = saved.integer("fruitless")
        climb._move = saved.integer("move", _REDIRECT, _SPLIT)
        climb._cell = saved.integer("cell")
        sample.work = saved.integer("work")
        return climb
