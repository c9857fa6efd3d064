"""When the search for hidden states runs, and the model that it has in use."""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.events import MAX_HISTORIES, action_of, history_of, response_of
from histree.engine.evidence.evidence import Evidence
from histree.engine.evidence.position import Position
from histree.engine.explore.adviser import Follower
from histree.engine.learners.latent.decoding import likeliest_machine
from histree.engine.learners.latent.filter import Filter
from histree.engine.learners.latent.forecaster import LatentForecaster
from histree.engine.learners.latent.hmm import Hmm
from histree.engine.learners.latent.moves import has_room
from histree.engine.learners.latent.reading import Sample
from histree.engine.learners.latent.search import Search
from histree.engine.learners.modeller import Modeller, Rivals
from histree.engine.model.forecaster import NO_HYPOTHESIS, Forecaster
from histree.engine.model.machine import Machine
from histree.engine.record import Record
from histree.engine.saving.fields import Fields, Saved, require
from histree.engine.words.alphabets import Alphabets

_FIRST_LOOK: Final = 400  # events; fewer cannot pay for a hidden state
_FIRST_SAMPLE: Final = 8192  # events, on which a search begins. Each later sample is three times as large
_YOUNG: Final = 1 << 15  # events, up to which refits are cheap, and are made far more often
_LONGEST_SAMPLE: Final = 1 << 20
_MANY_EPISODES: Final = 50  # with fewer, their tree has next to no branches to compare
_WARMING: Final = 1024  # events, from which a new model finds where each history stands
_BYTES_PER_ENTRY: Final = 96  # a trial holds a dozen tables
_LARGEST_TABLE: Final = 1 << 17  # so that estimating a model takes no more than a slice
_LEAST_PROSPECT: Final = 0.002  # bits a step that are left to gain
_FAR_BEHIND: Final = 60.0  # bits, past which a model has no say in the mixture, and is not worth following
# Work is counted in links and states visited, at about 2 ns each.
_SLICE: Final = 1_000_000
_EFFORT: Final = (
    2.5e7  # times the square root of the events: all the work that splitting may take. A long run adds none
)
_PATIENCE: Final = 4  # splits in a row that gain nothing
_PASSES_A_SPLIT: Final = 30.0


@final
class LatentLearner(Modeller):
    """It looks ever more rarely, and searches only while the best model so far leaves something to gain."""

    def __init__(self, record: Record, alphabets: Alphabets, evidence: Evidence, budget: i64) -> None:
        super().__init__("latent")
        self.due = _FIRST_LOOK
        self._record = record
        self._alphabets = alphabets
        self._evidence = evidence
        self._room: i64 = min(budget // _BYTES_PER_ENTRY, _LARGEST_TABLE)
        self._chance = Chance(record.options.seed + 2)
        self._search: Search | None = None
        self._hmm: Hmm | None = None  # in use
        self._filters: list[Filter] = []  # of each history
        self._saving = 0.0  # of the model in use, on its sample
        self._lead_at_sample = 0.0  # when that sample was taken
        self._edition: i64 = 0
        self._next_look: i64 = _FIRST_LOOK
        self._last_look: i64 = 0
        self._bits_at_look = 0.0  # the run's surprise by then
        self._spent = 0.0  # work
        self._idle_looks: i64 = 0
        self._next_split: i64 = 0
        self._searched: i64 = 0  # the time at which `search` last began
        self._merged: i64 = 0  # and at which it last merged the tree of episodes

    def observe(self, position: Position, action: i64, response: i64, fallback: float) -> float:
        hmm = self._hmm
        return fallback if hmm is None else self._filter(hmm, position.number).take(action, response, fallback)

    def interrupt(self, position: Position, action: i64, response: i64) -> None:
        self.observe(position, action, response, 0.0)

    def _filter(self, hmm: Hmm, history: i64) -> Filter:
        while len(self._filters) <= history:
            self._filters.append(Filter(hmm))
        return self._filters[history]

    def work(self, rivals: Rivals) -> None:
        """A sequence that is only watched waits for `search`, which keeps reading it quick."""
        now = self._evidence.archive.now
        if self._go_on(rivals):
            return
        if now >= self._next_look:
            self._look(rivals, self._alphabets.actions > 1 or self._record.has_experimented)
        self.due = now if self._search is not None and self._search.is_busy() else self._next_look

    def search(self, rivals: Rivals) -> bool:
        now = self._evidence.archive.now
        if self._searched != now:
            self._searched, self._spent = now, 0.0
            self._last_look, self._bits_at_look, self._next_split = 0, 0.0, 0
            if self._search is None or not self._search.is_busy():
                self._look(rivals, now >= _FIRST_LOOK)
                return self._search is not None and self._search.is_busy()
        if self._go_on(rivals):
            return True
        if self._search is None or self._search.sample.until == now or not self._search.saving() > 0.0:
            return False
        self._take_sample(self._search.sample.size)
        return True

    def _look(self, rivals: Rivals, may_search: bool) -> None:
        now = self._evidence.archive.now
        loss = (self._record.bits - self._bits_at_look) / float(max(now - self._last_look, 1))
        self._last_look, self._bits_at_look = now, self._record.bits
        is_in_use = self._hmm is not None
        self._next_look = now + (now if now > _YOUNG else now // 8 if is_in_use else now // 4)
        if not may_search or not has_room(self._alphabets.actions, self._alphabets.responses, self._room):
            return
        if is_in_use and loss > _LEAST_PROSPECT:
            self._take_sample(_LONGEST_SAMPLE)
        elif now >= self._next_split and loss > 10.0 * _LEAST_PROSPECT and rivals.prospect() > _LEAST_PROSPECT:
            self._take_sample(_FIRST_SAMPLE)

    def _take_sample(self, events: i64) -> None:
        archive = self._evidence.archive
        events = min(events, _LONGEST_SAMPLE)
        sample = Sample(archive, max(1, (archive.kept() + events // 2) // events))
        self._lead_at_sample = self.lead
        if self._search is not None:
            self._search.move_to(sample)
            return
        self._search = Search(self._alphabets, sample, self._room, self._chance)
        if self._hmm is not None:
            self._search.begin_from(self._hmm)
        else:
            self._search.try_more(1)

    def _go_on(self, rivals: Rivals) -> bool:
        """Do a slice of the search, and say whether there is more to do on this evidence."""
        search = self._search
        if search is None or not search.is_busy():
            return False
        finished = search.finished
        work: i64 = 0
        while work < _SLICE and search.is_busy():
            work += search.step()
        self._spent += float(work)
        if search.is_busy():
            return True
        sample, now = search.sample, self._evidence.archive.now
        is_whole = sample.stride == 1 or 2 * sample.size > _LONGEST_SAMPLE
        if search.finished != finished and is_whole:
            self._take_up(search, rivals)
        if is_whole and now >= self._next_look and self._searched != now:
            return False
        if self._searched == now and self._merged != now and self._record.resets >= _MANY_EPISODES and is_whole:
            self._merged = now
            search.merge_episodes()
            return True
        is_near = search.saving() > rivals.best_lead(self) - _FAR_BEHIND
        # On a part of a log, a model that is still growing may yet overtake contexts that had all of it.
        goes_further = not is_whole and (is_near or (self._searched == now and search.growth > 0))
        best = search.best()
        split_work = 0.0 if best is None else _PASSES_A_SPLIT * float(sample.size * (best.states * 12 + 60))
        allowance = _EFFORT * math.sqrt(float(now if self._searched == now else min(now, 4 * _YOUNG)))
        if now >= self._next_split and self._spent + split_work < allowance:
            if search.try_more(self._patience(search)):
                return True
            if not goes_further:
                self._rest(search.growth > 0)
        if goes_further:
            self._take_sample(3 * sample.size)
        return goes_further

    def _patience(self, search: Search) -> i64:
        """Splits are random, so a model gets several if it has just grown, or leads on few events or on a whole log."""
        is_young = search.sample.until < _FIRST_SAMPLE and self._idle_looks < 2
        if search.saving() > 0.0 and (is_young or self._searched == self._evidence.archive.now):
            return _PATIENCE
        return _PATIENCE if search.growth > 0 and search.sample.stride == 1 else 1

    def _rest(self, has_grown: bool) -> None:
        """Each search in a row that finds nothing waits for a larger share more of evidence."""
        now = self._evidence.archive.now
        self._idle_looks = 0 if has_grown else self._idle_looks + 1
        self._next_split = now + now * self._idle_looks * self._idle_looks // 8

    def _take_up(self, search: Search, rivals: Rivals) -> None:
        """Its lead is its saving on the sample, and what the model before it has earned since."""
        hmm, saving = search.best(), search.saving()
        has_earned = self._hmm is not None and self._lead_at_sample != NO_HYPOTHESIS
        lead = saving + (self.lead - self._lead_at_sample if has_earned else 0.0)
        if hmm is None or lead < rivals.best_lead(self) - _FAR_BEHIND - max(saving, 0.0) / 50.0:
            self._hmm, self.lead, self._filters = None, NO_HYPOTHESIS, []
            return
        self._hmm, self.lead, self._saving, self._lead_at_sample = hmm, lead, max(saving, 0.0), saving
        self._edition += 1
        self._warm(hmm)

    def _warm(self, hmm: Hmm) -> None:
        window = self._evidence.window
        self._filters = []
        for time in range(max(window.oldest(), window.now - _WARMING), window.now):
            event = window.event(time)
            self._filter(hmm, history_of(event)).take(action_of(event), response_of(event), 0.0)

    def offer(self, most_states: i64) -> Machine | None:
        hmm = self._hmm if self._search is None else self._search.best()
        return likeliest_machine(hmm) if hmm is not None and 1 < hmm.states <= most_states else None

    def follower(self) -> Follower | None:
        return None if self._hmm is None else Filter(self._hmm)

    def can_guide(self) -> bool:
        return self._hmm is not None and self.lead > 0.0

    def edition(self) -> i64:
        return self._edition

    def forecaster(self, alphabets: Alphabets) -> Forecaster | None:
        return None if self._hmm is None else LatentForecaster(self._hmm, self.lead, self._saving)

    def dump_model(self) -> Fields | None:
        forecaster = self.forecaster(self._alphabets)
        return None if forecaster is None else forecaster.dump()

    def dump_work(self) -> Fields:
        return {
            "search": None if self._search is None else self._search.dump(),
            "filters": [each.dump() for each in self._filters],
            "lead_at_sample": self._lead_at_sample,
            "edition": self._edition,
            "due": self.due,
            "next_look": self._next_look,
            "last_look": self._last_look,
            "bits_at_look": self._bits_at_look,
            "spent": self._spent,
            "idle_looks": self._idle_looks,
            "next_split": self._next_split,
            "searched": self._searched,
            "merged": self._merged,
            "chance": self._chance.state,
        }

    def restore(self, model: Saved | None, work: Saved | None) -> None:
        if model is not None:
            self._hmm = Hmm.load(model.part("hmm"), self._alphabets)
            self.lead, self._saving = model.number("lead", -1e18, 1e18), model.number("saving")
        if work is not None:
            self._restore_work(work)
        elif self._hmm is not None:
            self._warm(self._hmm)

    def _restore_work(self, work: Saved) -> None:
        hmm, filters = self._hmm, work.items("filters")
        require(len(filters) <= MAX_HISTORIES, "hidden states")
        if hmm is not None:
            for history, fields in enumerate(filters):
                self._filter(hmm, history).restore(Saved(fields))
        self._lead_at_sample, self._bits_at_look = (
            work.number("lead_at_sample", -1e300),
            work.number("bits_at_look", -1e300),
        )
        self._edition, self.due = work.integer("edition"), work.integer("due")
        self._next_look, self._last_look = work.integer("next_look"), work.integer("last_look")
        self._spent, self._searched = work.number("spent"), work.integer("searched")
        self._idle_looks, self._next_split = work.integer("idle_looks", 0, 1 << 10), work.integer("next_split")
        self._merged = work.integer("merged")
        self._chance.state = work.integer("chance")
        if work.has("search"):
            sample = Sample.load(work.part("search").part("sample"), self._evidence.archive)
            self._search = Search(self._alphabets, sample, self._room, self._chance)
            self._search.restore(work.part("search"))
