"""Chooses the parents of each field by description length, a trial at a time."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import GAP, action_of, is_event, response_of
from histree.engine.evidence.histories import by_history
from histree.engine.learners.far.columns import Columns
from histree.engine.learners.far.families import (
    ACTION,
    MOST_PARENTS,
    Family,
    loaded_families,
    naming_bits,
    parent_at,
)
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.words.alphabets import Alphabets
from histree.engine.words.parts import Parts

_TRIAL_WORK: Final = 200  # besides its steps


@final
class Survey:
    """A round tries to drop each parent and to add each other source, and keeps the best change.

    Where none pays, a round adds two: any source with the action, or with the field's own last value. Together they
    may decide what neither hints at.
    """

    def __init__(self, events: vec[i64], to_beat: float, parts: Parts, width: i64, depth: i64) -> None:
        self.families: list[Family] = []  # of the fields that are done
        self.bits = 0.0  # that those take
        self.to_beat = to_beat  # what the contexts spent on these events
        self.size: i64 = len(events)
        self._events = events
        self._columns = Columns(events, parts, width)
        self._width = width
        self._depth = depth
        self._price = naming_bits(width, depth)
        self._held: Family | None = None  # of the field in hand, when the round began
        self._best: Family | None = None
        self._in_pairs = False
        self._trials: list[list[int]] = []
        self._tried: i64 = 0

    def is_done(self) -> bool:
        return len(self.families) == self._width

    def step(self) -> i64:
        """Returns the work done, in steps visited."""
        columns, held, best = self._columns, self._held, self._best
        columns.turn_to(len(self.families))
        if held is None or best is None:
            self._begin_round(columns.orphan(), False)
            return 4 * self.size
        if self._tried < len(self._trials):
            family = columns.family(vec[i64](self._trials[self._tried]), self._price)
            self._tried += 1
            if family.bits < best.bits:
                self._best = family
            return self.size + _TRIAL_WORK
        if best.bits < held.bits or not self._in_pairs:
            self._begin_round(best, best.bits >= held.bits)
        else:
            self.families.append(best)
            self.bits += best.bits + columns.learning_bits
            self._held = self._best = None
        return 10 * _TRIAL_WORK

    def _begin_round(self, held: Family, in_pairs: bool) -> None:
        self._held = self._best = held
        self._in_pairs, self._tried = in_pairs, 0
        field, parents = len(self.families), [int(parent) for parent in held.parents]
        others = [
            int(parent_at(source, lag))
            for lag in range(self._depth + 1)
            for source in range(self._width + 1 if lag > 0 else field + 1)
            if self._columns.varies[source] and parent_at(source, lag) not in parents
        ]
        if held.bits < self._price * float(len(parents) + (2 if in_pairs else 1)):
            others = []  # even a perfect parent could not pay
        if in_pairs:
            anchors = [each for each in others if each == parent_at(ACTION, 0) or each == parent_at(field + 1, 1)]
            trials = [[*parents, anchor, other] for anchor in anchors for other in others if other != anchor]
        else:
            trials = [[each for each in parents if each != dropped] for dropped in parents]
            trials += [[*parents, other] for other in others]
        self._trials = [trial for trial in trials if 0 < len(trial) <= MOST_PARENTS]

    def dump(self) -> Fields:
        return {
            "events": packed(self._events),
            "to_beat": self.to_beat,
            "width": self._width,
            "families": [family.dump() for family in self.families],
            "bits": self.bits,
            "held": None if self._held is None else self._held.dump(),
            "best": None if self._best is None else self._best.dump(),
            "in_pairs": self._in_pairs,
            "tried": self._tried,
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets, parts: Parts, depth: i64) -> Survey:
        events, width = saved.integers("events", -1), saved.integer("width", 1, len(parts.fields))
        for event in events:
            action = action_of(event)
            require(action == GAP or is_event(action, response_of(event), alphabets.actions, parts.covered), "survey")
        survey = Survey(events, saved.number("to_beat", -1e3), parts, width, depth)
        survey.families = loaded_families(saved.items("families"), width, depth)
        survey.bits = saved.number("bits", -1.0)
        field: i64 = len(survey.families)
        require(field < width, "survey")
        if saved.has("held"):
            survey._begin_round(Family.load(saved.part("held"), field, width, depth), saved.flag("in_pairs"))
            survey._best = Family.load(saved.part("best"), field, width, depth)
            survey._tried = saved.integer("tried")
        return survey


def survey_of(archive: Archive, most: i64, parts: Parts, depth: i64) -> Survey:
    """On up to so many events, in chunks from all over the run."""
    kept = [chunk for chunk in archive.chunks() if chunk.size > 0 and not chunk.lost]
    wanted: i64 = min(max(most // archive.chunk_size, 1), len(kept))
    events = vec[i64]()
    to_beat = 0.0
    for index in range(wanted):
        chunk = kept[(2 * index + 1) * (len(kept) - (0 if wanted == len(kept) else 1)) // (2 * wanted)]
        taken: i64 = min(chunk.size, most)
        events = extend(events, by_history(chunk.events()[:taken], 0))
        to_beat += chunk.bits * float(taken) / float(chunk.size)
    return Survey(events, to_beat, parts, len(parts.fields), depth)
