"""When fields are set aside as noise, and when that is undone."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.assembly import Reading
from histree.engine.evidence.evidence import Evidence
from histree.engine.evidence.position import Position
from histree.engine.explore.adviser import NO_PROPOSAL
from histree.engine.learners.far.learner import FarLearner
from histree.engine.learners.modeller import Modeller, Rivals
from histree.engine.model.forecaster import NO_HYPOTHESIS, Forecaster
from histree.engine.record import Record
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.sifting.run import SiftedRun
from histree.engine.words.alphabets import Alphabets
from histree.engine.words.sieve import Sieve

_REVIEW: Final = 64  # events between two comparisons with the other learners
_FAR_BEHIND: Final = 60.0  # bits
_RETRY: Final = 4  # times the events, before noise is suspected again where it lost


@final
class SiftedReading(Reading):
    def learners(self, record: Record, alphabets: Alphabets, evidence: Evidence) -> list[Modeller]:
        far = self.far_learner(record, alphabets, evidence)
        return [far, SiftingLearner(record, alphabets, evidence, self.labels, far)]


@final
class SiftingLearner(Modeller):
    """The survey of causes names the suspects, and the mixture judges: the other learners go on seeing everything."""

    def __init__(
        self, record: Record, alphabets: Alphabets, evidence: Evidence, labels: list[Any], far: FarLearner
    ) -> None:
        super().__init__("sifted")
        self.due = far.due
        self._record = record
        self._alphabets = alphabets
        self._evidence = evidence
        self._labels = labels
        self._far = far
        self._run: SiftedRun | None = None  # in use
        self._coming: SiftedRun | None = None  # still behind the evidence
        self._is_trusted = False  # whether the run chooses the actions
        self._surveys: i64 = 0  # that it has heeded
        self._began: i64 = 0
        self._retry: i64 = 0

    def observe(self, position: Position, action: i64, response: i64, fallback: float) -> float:
        run = self._run
        if run is None:
            return fallback
        probability = run.take(self._evidence.window.event(run.time), fallback)
        self.lead = run.lead()
        return probability

    def interrupt(self, position: Position, action: i64, response: i64) -> None:
        self.observe(position, action, response, 1.0)

    def widen(self) -> None:
        for run in self._run, self._coming:
            if run is not None:
                run.widen(run is self._run)

    def propose(self, position: Position, allowed: vec[i64], may_reset: bool) -> i64:
        return self._run.act(position, allowed) if self._run is not None and self._is_trusted else NO_PROPOSAL

    def work(self, rivals: Rivals) -> None:
        now, coming = self._evidence.archive.now, self._coming
        if coming is not None:
            if coming.catch_up():
                self._run, self._coming, self.lead = coming, None, coming.lead()
        elif self._surveys != self._far.surveys:
            self._heed_survey()
        if self._run is not None:
            self._review(rivals)
        self.due = now if self._coming is not None else self._far.due if self._run is None else now + _REVIEW

    def search(self, rivals: Rivals) -> bool:
        if self._far.search(rivals):
            return True
        self.work(rivals)
        run = self._run
        if run is None:
            return self._coming is not None or self._surveys != self._far.surveys
        has_more = run.search()
        self.lead = run.lead()
        return has_more

    def _heed_survey(self) -> None:
        now, fields = self._evidence.archive.now, self._far.parts.fields
        suspects = [fields[field].path for field in self._far.noise if len(fields[field].path) > 0]
        self._surveys = self._far.surveys
        held = [] if self._run is None else self._run.sieve.fields
        if suspects != held:
            self._run, self.lead, self._is_trusted, self._began = None, NO_HYPOTHESIS, False, now
            if suspects and now >= self._retry:
                self._coming = self._new_run(Sieve(self._labels, suspects))

    def _new_run(self, sieve: Sieve) -> SiftedRun:
        return SiftedRun(self._record, self._alphabets, self._evidence, sieve)

    def _review(self, rivals: Rivals) -> None:
        """Causes that were found beside the noise are no case against it: the run will find them too."""
        now, best = self._evidence.archive.now, rivals.best_lead(self)
        self._is_trusted = self.lead > best or (self._far.lead == best and self.lead > 0.0)
        if not self._is_trusted and self.lead < best - _FAR_BEHIND and now >= 2 * self._began:
            self._run, self.lead, self._retry = None, NO_HYPOTHESIS, _RETRY * now

    def forecaster(self, alphabets: Alphabets) -> Forecaster | None:
        return None if self._run is None else self._run.forecaster()

    def dump_model(self) -> Fields | None:
        return None if self._run is None else self._run.dump_model()

    def dump_work(self) -> Fields:
        run = self._coming if self._run is None else self._run
        return {
            "coming": None if self._coming is None else self._coming.dump_model(),
            "run": None if run is None else run.dump_work(),
            "is_trusted": self._is_trusted,
            "surveys": self._surveys,
            "began": self._began,
            "retry": self._retry,
            "due": self.due,
        }

    def restore(self, model: Saved | None, work: Saved | None) -> None:
        if model is not None:
            self._run = self._restored(model, work)
            is_current = self._run.time == self._evidence.archive.now
            require(is_current and self._run.sieve.covered == self._alphabets.responses, "noise")
            self.lead = self._run.lead()
        if work is not None:
            if model is None and work.has("coming"):
                self._coming = self._restored(work.part("coming"), work)
            self._is_trusted, self._surveys = work.flag("is_trusted"), work.integer("surveys")
            self._began, self._retry, self.due = work.integer("began"), work.integer("retry"), work.integer("due")

    def _restored(self, model: Saved, work: Saved | None) -> SiftedRun:
        run = self._new_run(Sieve.load(model.part("sieve"), self._labels))
        run.restore(model, None if work is None else work.part("run"))
        return run
