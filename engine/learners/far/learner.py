"""When the search for causes runs, and the network that it has in use."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.events import NO_RESPONSE, response_of
from histree.engine.evidence.evidence import Evidence
from histree.engine.evidence.position import Position
from histree.engine.learners.far.families import naming_bits, same_parents, unrelated_fields
from histree.engine.learners.far.forecaster import FarForecaster
from histree.engine.learners.far.network import Network
from histree.engine.learners.far.recount import Recount
from histree.engine.learners.far.survey import Survey, survey_of
from histree.engine.learners.modeller import Modeller, Rivals
from histree.engine.model.forecaster import NO_HYPOTHESIS, Forecaster
from histree.engine.record import Record
from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.words.alphabets import Alphabets
from histree.engine.words.parts import Parts

_FIRST_LOOK: Final = 256  # events
_YOUNG: Final = 1 << 13  # events, up to which all are surveyed
_LONGEST_SAMPLE: Final = 1 << 16
_EVENTS_A_SAMPLED: Final = 32  # in a run that is no longer young
_MOST_CELLS: Final = 1 << 18  # of a sample's columns, so that filling them takes no more than a slice
_BYTES_AN_EVENT: Final = 256  # of a sample, besides its columns
_MOST_VALUES: Final = 4096  # of a field after the first, each of which a step may have to add up
_LEAST_LOSS: Final = 0.01  # bits a step that are left to gain
_CLEAR_LEAD: Final = 20.0  # bits
_FAR_BEHIND: Final = 60.0
_LEAST_NOISE: Final = 100.0  # bits of a sample. A field that varies less could have a cause that does not show yet
# Work is counted in steps visited, at about 10 ns each.
_SLICE: Final = 100_000
_WORK_AN_EVENT: Final = 2000  # over the run, at most
_FIELDS_A_SLICE: Final = 512  # of labels that are taken apart


@final
class FarLearner(Modeller):
    """It surveys a sample ever more rarely, and counts on all the evidence only what promises to lead."""

    def __init__(self, record: Record, alphabets: Alphabets, evidence: Evidence, labels: list[Any], budget: i64):
        super().__init__("far")
        self.due = _FIRST_LOOK
        self.parts = Parts(labels)
        self.noise = vec[i64]()  # the fields that the latest survey found unrelated to everything else
        self.surveys: i64 = 0  # that are finished
        self._record = record
        self._alphabets = alphabets
        self._evidence = evidence
        self._depth: i64 = record.options.depth
        self._budget = budget
        self._network: Network | None = None  # in use
        self._survey: Survey | None = None
        self._recount: Recount | None = None
        self._wanted: i64 = 0  # the size of a sample that waits for the labels to be taken apart
        self._next_look: i64 = _FIRST_LOOK
        self._last_look: i64 = 0
        self._bits_at_look = 0.0  # the run's surprise by then
        self._spent: i64 = 0
        self._searched: i64 = 0  # the time at which `search` last began

    def observe(self, position: Position, action: i64, response: i64, fallback: float) -> float:
        network = self._network
        if network is None:
            return fallback
        probability = fallback
        if network.can_see(position):
            probability = network.probability(position, action, response, self._alphabets.is_open)
        network.count(position, action, response)
        return probability

    def interrupt(self, position: Position, action: i64, response: i64) -> None:
        if self._network is not None and response != NO_RESPONSE:
            self._network.cover(response + 1)

    def widen(self) -> None:
        if self._network is not None:
            self._network.cover(self._alphabets.responses)

    def _is_busy(self) -> bool:
        return self._wanted > 0 or self._survey is not None or self._recount is not None

    def work(self, rivals: Rivals) -> None:
        """A sequence that is only watched waits for `search`, which keeps reading it quick."""
        now = self._evidence.archive.now
        if self._is_busy():
            self._go_on(rivals)
        elif now >= self._next_look:
            self._look(rivals, self._alphabets.actions > 1 or self._record.has_experimented)
        self.due = now if self._is_busy() else self._next_look

    def search(self, rivals: Rivals) -> bool:
        now = self._evidence.archive.now
        if self._is_busy():
            self._go_on(rivals)
            return True
        if self._searched != now:
            self._searched, self._last_look, self._bits_at_look = now, 0, 0.0
            self._look(rivals, now >= _FIRST_LOOK)
        return self._is_busy()

    def _look(self, rivals: Rivals, may_search: bool) -> None:
        now = self._evidence.archive.now
        loss = (self._record.bits - self._bits_at_look) / float(max(now - self._last_look, 1))
        self._last_look, self._bits_at_look = now, self._record.bits
        has_found = self._network is not None or len(self.noise) > 0
        self._next_look = now * (2 if now < _YOUNG // 2 or has_found else 4 if now < _YOUNG else 8)
        if self.lead < rivals.best_lead(self) - _FAR_BEHIND:
            self._network, self.lead = None, NO_HYPOTHESIS
        if may_search and loss > _LEAST_LOSS:
            self._wanted = min(max(_YOUNG, now // _EVENTS_A_SAMPLED), _LONGEST_SAMPLE)

    def _go_on(self, rivals: Rivals) -> None:
        survey, recount = self._survey, self._recount
        if survey is not None:
            until = self._spent + _SLICE
            while self._spent < until and not survey.is_done():
                self._spent += survey.step()
            if survey.is_done():
                self._survey = None
                self._judge(survey, rivals)
        elif recount is None:
            self._begin_survey()
        elif recount.go_on(self._evidence.archive, self._alphabets):
            self._recount = None
            self._take_up(recount, rivals)

    def _begin_survey(self) -> None:
        parts, archive = self.parts, self._evidence.archive
        latest = response_of(archive.event(archive.now - 1))  # which the alphabets may not have taken in yet
        responses = max(self._alphabets.responses, 0 if latest == NO_RESPONSE else latest + 1)
        parts.cover(min(parts.covered + max(_FIELDS_A_SLICE // (len(parts.fields) + 1), 2), responses))
        if parts.covered == responses:
            sources: i64 = len(parts.fields) + 1
            room = min(_MOST_CELLS // sources, self._budget // (_BYTES_AN_EVENT + 8 * sources))
            if responses > 0 and room >= _FIRST_LOOK:
                self._survey = survey_of(archive, min(self._wanted, room), parts, self._depth)
            self._wanted = 0

    def _judge(self, survey: Survey, rivals: Rivals) -> None:
        families, archive = survey.families, self._evidence.archive
        self._next_look = max(self._next_look, self._spent // _WORK_AN_EVENT)
        self.surveys += 1
        noise = [field for field in unrelated_fields(families) if families[field].bits >= _LEAST_NOISE]
        self.noise = vec[i64](noise if len(noise) < len(families) else [])
        if self._network is not None and same_parents(self._network.families(), families):
            for ours, theirs in zip(self._network.tables, families, strict=True):
                ours.family.concentration = theirs.concentration
            return
        share = min(float(survey.size) / float(archive.now), 1.0)
        known = 1.0 - min(float(self.parts.covered) / float(archive.now), 1.0)  # no learner spells a new response
        promises = survey.to_beat - known * survey.bits > share * rivals.best_lead(self) + _CLEAR_LEAD
        if promises and all(len(field.labels) <= _MOST_VALUES for field in self.parts.fields[1:]):
            price = naming_bits(len(families), self._depth) * float(sum([len(each.parents) for each in families]))
            self._recount = Recount(Network(families, self.parts, self._budget // 2), price)

    def _take_up(self, recount: Recount, rivals: Rivals) -> None:
        archive = self._evidence.archive
        lead = (archive.bits() - recount.bits) * float(archive.now) / float(archive.kept())
        if lead > max(rivals.best_lead(self) + _CLEAR_LEAD, self.lead):
            self._network, self.lead = recount.network, lead
            self.widen()

    def forecaster(self, alphabets: Alphabets) -> Forecaster | None:
        return None if self._network is None else FarForecaster(self._network.copy(), alphabets.is_open, self.lead)

    def dump_model(self) -> Fields | None:
        return None if self._network is None else FarForecaster(self._network, False, self.lead).dump()

    def dump_work(self) -> Fields:
        return {
            "survey": None if self._survey is None else self._survey.dump(),
            "recount": None if self._recount is None else self._recount.dump(),
            "covered": self.parts.covered,
            "noise": packed(self.noise),
            "surveys": self.surveys,
            "wanted": self._wanted,
            "due": self.due,
            "next_look": self._next_look,
            "last_look": self._last_look,
            "bits_at_look": self._bits_at_look,
            "spent": self._spent,
            "searched": self._searched,
        }

    def restore(self, model: Saved | None, work: Saved | None) -> None:
        if model is not None:
            self._network, self.lead = self._loaded(model), model.number("lead", -1e18, 1e18)
            self.widen()
        if work is None:
            return
        self.parts.cover(work.integer("covered", 0, self._alphabets.responses))
        self.noise, self.surveys = work.integers("noise", -1, 0, len(self.parts.fields) - 1), work.integer("surveys")
        self._wanted, self.due = work.integer("wanted", 0, _LONGEST_SAMPLE), work.integer("due")
        self._next_look, self._last_look = work.integer("next_look"), work.integer("last_look")
        self._bits_at_look = work.number("bits_at_look", -1e300)
        self._spent, self._searched = work.integer("spent"), work.integer("searched")
        if work.has("survey"):
            self._survey = Survey.load(work.part("survey"), self._alphabets, self.parts, self._depth)
        if work.has("recount"):
            self._recount = Recount(self._loaded(work.part("recount")), 0.0)
            self._recount.restore(work.part("recount"), self._alphabets, self._evidence.archive.now)

    def _loaded(self, saved: Saved) -> Network:
        return Network.load(saved.part("network"), self._alphabets, self.parts, self._depth, self._budget // 2)
