"""The running totals of a run."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.evidence.events import NO_RESPONSE
from histree.engine.evidence.position import Position
from histree.engine.options import Options, checked_options
from histree.engine.rows import Rows
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.words.alphabets import Alphabets


@final
class Record:
    def __init__(self, options: Options, one_action: bool) -> None:
        self.options = options
        self.one_action = one_action
        self.resets: i64 = 0
        self.bits = 0.0
        self.starts = Rows()  # one row: how often each response began an episode
        self.starts.add_row()
        self.endings = Rows()  # likewise, how often each was an episode's last
        self.endings.add_row()
        self.has_experimented = False  # whether the order of the episodes is the learner's own doing
        self.order_checked: i64 = 0  # the time at which their order was last found to be neutral
        self._curve = vec[float]()  # the total bits at each milestone
        self._milestone: i64 = 1

    def add_step(self, steps: i64, bits: float) -> None:
        self.bits += bits
        if steps == self._milestone:
            self._curve = append(self._curve, self.bits)
            self._milestone = _milestone_after(steps)

    def add_start(self, position: Position, response: i64) -> None:
        self.resets += 1
        self.starts.add(0, response, 1)
        if position.age > 0:
            self.endings.add(0, position.word(0), 1)

    def become(self, other: Record) -> None:
        """Take over the totals of a run with the same options."""
        self.resets, self.bits, self.starts, self.endings = other.resets, other.bits, other.starts, other.endings
        self.has_experimented, self.order_checked = other.has_experimented, other.order_checked
        self._curve, self._milestone = other._curve, other._milestone

    def curve(self, steps: i64) -> list[tuple[int, float]]:
        points: list[tuple[int, float]] = []
        milestone: i64 = 1
        for bits in self._curve:
            points.append((milestone, bits))
            milestone = _milestone_after(milestone)
        if points and points[-1][0] < steps:
            points.append((steps, self.bits))
        return points

    def dump(self) -> Fields:
        return {
            "options": asdict(self.options),
            "one_action": self.one_action,
            "bits": self.bits,
            "starts": self.starts.dump(),
            "endings": self.endings.dump(),
            "curve": packed(self._curve),
            "has_experimented": self.has_experimented,
            "order_checked": self.order_checked,
        }

    @staticmethod
    def load(saved: Saved, alphabets: Alphabets) -> Record:
        record = Record(saved_options(saved.raw("options")), saved.flag("one_action"))
        record.bits = saved.number("bits", -1.0)
        record.starts = Rows.load(saved.part("starts"), 1, NO_RESPONSE + 1)
        for response in record.starts.as_dict(0):
            require(response < alphabets.responses or response == NO_RESPONSE, "starts")
        record.resets = record.starts.total(0)
        record.endings = Rows.load(saved.part("endings"), 1, alphabets.responses)
        milestones: i64 = 0
        while record._milestone <= alphabets.steps:
            record._milestone = _milestone_after(record._milestone)
            milestones += 1
        record._curve = saved.floats("curve", milestones, -1.0)
        record.has_experimented = saved.flag("has_experimented")
        record.order_checked = saved.integer("order_checked")
        return record


def _milestone_after(steps: i64) -> i64:
    """About eight to each doubling."""
    return steps + 1 + steps // 11


def saved_options(fields: Any) -> Options:
    try:
        return checked_options(**fields)
    except (ValueError, TypeError):
        require(False, "options")
        raise
