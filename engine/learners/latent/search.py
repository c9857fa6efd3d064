"""The search for the shortest model: split every state, let the copies differ, and keep what pays."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.learners.latent.hmm import Hmm
from histree.engine.learners.latent.merging import Merging
from histree.engine.learners.latent.moves import first_guess, reshaped, split, widened
from histree.engine.learners.latent.reading import Sample
from histree.engine.learners.latent.trial import EXPLORING, SETTLING, Trial
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.words.alphabets import Alphabets

_WORTHWHILE: Final = 10.0  # bits; a smaller gain is what any refit finds
_HOPE: Final = 4.0  # gains like its last, within which the longer of the two shapes could catch up


@final
class _Shape:
    """The best model whose emitters are states, or the best whose emitters are links."""

    def __init__(self, by_arrival: bool) -> None:
        self.by_arrival = by_arrival
        self.hmm: Hmm | None = None
        self.bits = 1e300  # of the model and the sample together
        self.is_stale = False  # whether `bits` are for an earlier sample
        self.gain = 0.0  # of its latest split
        self.work: i64 = 0


@final
class Search:
    """Both shapes of model are grown side by side, since one often has other states than the other."""

    def __init__(self, alphabets: Alphabets, sample: Sample, room: i64, chance: Chance) -> None:
        self.sample = sample
        self.failures: i64 = 0  # splits of the best model in a row that gained nothing, on this sample
        self.finished: i64 = 0  # trials that changed the best model
        self._alphabets = alphabets
        self._room = room
        self._chance = chance
        self._shapes = [_Shape(True), _Shape(False)]
        self._trial: Trial | None = None
        self._merging: Merging | None = None  # which ends in a trial
        self._turn: i64 = 0  # the shape that the trial is for
        self._converted: i64 = 0  # the states of the model that was last tried in the other shape
        self.growth: i64 = 0  # splits that paid, on this sample
        self._steps: i64 = 0  # that the sample had at the latest trial

    def _leader(self) -> _Shape:
        first, second = self._shapes[0], self._shapes[1]
        if first.is_stale != second.is_stale:
            return second if first.is_stale else first
        return first if first.bits <= second.bits else second

    def best(self) -> Hmm | None:
        return self._leader().hmm

    def saving(self) -> float:
        """The bits by which the best model would beat the contexts on all the evidence, going by the sample."""
        hmm = self.best()
        if hmm is None:
            return -1e300
        description = hmm.description_bits()
        return (self.sample.to_beat - self._leader().bits + description) / self.sample.share - description

    def is_busy(self) -> bool:
        return self._trial is not None or self._merging is not None

    def move_to(self, sample: Sample) -> None:
        """Refit on other events. The longer shape is left as it is, if it is behind by a whole description."""
        leader = self._leader()
        behind = 0.0 if leader.hmm is None else leader.bits + leader.hmm.description_bits()
        self.sample, self.failures, self.growth = sample, 0, 0
        self._turn = self._shapes.index(leader)
        for shape in self._shapes:
            shape.gain = 0.0 if shape.hmm is None or shape.bits > behind else shape.hmm.description_bits() / 10.0
            shape.is_stale = shape.hmm is not None
        self._refit(self._turn)

    def _refit(self, turn: i64) -> None:
        hmm, alphabets = self._shapes[turn].hmm, self._alphabets
        if hmm is not None:
            self._turn = turn
            self._trial = Trial(widened(hmm, alphabets.actions, alphabets.responses), self.sample, SETTLING, self._room)

    def try_more(self, patience: i64) -> bool:
        """Begin a trial, unless the best model has failed this often and the other has no hope of catching up."""
        leader, hopeful = self._leader(), []
        for turn in range(2):
            shape = self._shapes[turn]
            if shape.is_stale and shape.gain > 0.0:
                self._refit(turn)
                return True
            is_due = self.failures < patience if shape is leader else _HOPE * shape.gain > shape.bits - leader.bits
            if shape.hmm is None or (is_due and not shape.is_stale):
                hopeful.append((shape.work, turn))
        if not hopeful:
            return self._convert(leader)
        self._turn = min(hopeful)[1]
        shape, alphabets = self._shapes[self._turn], self._alphabets
        if shape.hmm is None:
            hmm = first_guess(alphabets.actions, alphabets.responses, shape.by_arrival, self._room)
        else:
            hmm = split(shape.hmm, self._room, self._chance)
        self._trial = Trial(hmm, self.sample, EXPLORING, self._room)
        return True

    def _convert(self, leader: _Shape) -> bool:
        """Try the best model in the other shape too, once for each number of states."""
        hmm = leader.hmm
        if hmm is None or hmm.states == self._converted:
            return False
        self._turn, self._converted = 1 if hmm.by_arrival else 0, hmm.states
        self._trial = Trial(reshaped(hmm), self.sample, SETTLING, self._room)
        return True

    def merge_episodes(self) -> None:
        self._merging = Merging(self.sample, self._alphabets.actions, self._alphabets.responses, self._room)

    def step(self) -> i64:
        """Go on with the trial, and return the work that this took."""
        merging = self._merging
        if merging is not None:
            work = merging.step()
            if merging.result is not None:
                self._merging, self._turn = None, 1
                self._trial = Trial(merging.result, self.sample, SETTLING, self._room)
            return work
        trial, shape = self._trial, self._shapes[self._turn]
        assert trial is not None
        work = trial.step()
        shape.work += work
        if trial.is_done:
            self._trial = None
            self._judge(shape, trial)
        return work

    def _judge(self, shape: _Shape, trial: Trial) -> None:
        """A trial on fewer steps, because the archive has dropped some, only looks shorter."""
        bits = trial.bits + trial.hmm.description_bits()
        was_leader = shape is self._leader()
        if shape.is_stale and (was_leader or self._leader().is_stale):
            self._steps = trial.steps
        elif trial.steps < self._steps:
            self.failures += 1
            shape.gain = 0.0
            return
        if not shape.is_stale:
            self._steps, shape.gain = trial.steps, max(shape.bits - bits, 0.0)
            if was_leader and (trial.is_split or shape.gain > _WORTHWHILE):
                self.failures = 0 if shape.gain > _WORTHWHILE else self.failures + 1
                self.growth += 1 if shape.gain > _WORTHWHILE else 0
        if shape.is_stale or bits < shape.bits:
            shape.hmm, shape.bits, shape.is_stale = trial.hmm, bits, False
            if shape is self._leader():
                self.finished += 1
                self.failures = self.failures if was_leader else 0

    def dump(self) -> Fields:
        return {
            "sample": self.sample.dump(),
            "failures": self.failures,
            "finished": self.finished,
            "growth": self.growth,
            "converted": self._converted,
            "turn": self._turn,
            "steps": self._steps,
            "trial": None if self._trial is None else self._trial.dump(),
            "merging": None if self._merging is None else self._merging.dump(),
            "shapes": [
                {
                    "hmm": None if shape.hmm is None else shape.hmm.dump(),
                    "bits": shape.bits,
                    "is_stale": shape.is_stale,
                    "gain": shape.gain,
                    "work": shape.work,
                }
                for shape in self._shapes
            ],
        }

    def begin_from(self, hmm: Hmm) -> None:
        """A model that was found by other means, in place of its shape's."""
        shape = self._shapes[0 if hmm.by_arrival else 1]
        shape.hmm, shape.is_stale = hmm, True
        self._refit(0 if hmm.by_arrival else 1)

    def restore(self, saved: Saved) -> None:
        self.failures, self.finished = saved.integer("failures"), saved.integer("finished")
        self._turn, self._steps = saved.integer("turn", 0, 1), saved.integer("steps")
        self.growth, self._converted = saved.integer("growth"), saved.integer("converted")
        shapes = saved.items("shapes")
        require(len(shapes) == 2, "search")
        for shape, fields in zip(self._shapes, shapes, strict=True):
            part = Saved(fields)
            shape.hmm = Hmm.load(part.part("hmm"), self._alphabets) if part.has("hmm") else None
            shape.bits, shape.is_stale = part.number("bits", -1e9), part.flag("is_stale")
            shape.gain, shape.work = part.number("gain"), part.integer("work")
        if saved.has("merging"):
            self._merging = Merging.load(saved.part("merging"), self.sample, self._alphabets, self._room)
        if saved.has("trial"):
            self._trial = Trial.load(saved.part("trial"), self.sample, self._alphabets, self._room)
