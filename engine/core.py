"""The learner in numbers: word numbers in, action numbers out."""

from __future__ import annotations

from dataclasses import asdict
from numbers import Integral
from typing import Any, final

from librt.vecs import append, vec
from mypy_extensions import i64

from histree.engine.assembly import new_modeller, new_policy, new_window
from histree.engine.chance import Chance
from histree.engine.errors import InputError
from histree.engine.evidence.events import GAP, MAX_HISTORIES, NO_RESPONSE, START
from histree.engine.evidence.position import Position
from histree.engine.options import Options, checked_options
from histree.engine.rows import Rows
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.words.alphabets import Alphabets
from histree.engine.words.labels import quoted


@final
class Core:
    """It trusts its caller's numbers. In an open alphabet, the next unused number brings in a new word."""

    def __init__(self, options: Options, alphabets: Alphabets, one_action: bool) -> None:
        self.options = options
        self.alphabets = alphabets
        self.resets: i64 = 0
        self.bits = 0.0
        self.starts = Rows()  # one row: how often each response began an episode
        self.starts.add_row()
        self.endings = Rows()  # likewise, how often each was an episode's last
        self.endings.add_row()
        self._one_action = one_action
        self._resettable = options.resettable
        self._curve = vec[float]()  # the total bits at each milestone
        self._milestone: i64 = 1
        self._positions = [Position(0, options.depth)]
        self._chance = Chance(options.seed)
        self._window = new_window(options)
        self.modeller = new_modeller(options, alphabets, self._window, one_action)
        self.policy = new_policy(options, alphabets, self._window, self.modeller, self._chance)

    def position(self, number: object) -> Position:
        if not isinstance(number, Integral) or not 0 <= int(number) < MAX_HISTORIES:
            raise InputError(f"Histories are numbered from 0 to {MAX_HISTORIES - 1:,}, so {quoted(number)} is none.")
        while len(self._positions) <= int(number):
            self._positions.append(Position(len(self._positions), self.options.depth))
        return self._positions[int(number)]

    def act(self, position: Position, allowed: vec[i64]) -> i64:
        """An allowed action, or START. A reset never follows a reset, so that a run always moves on."""
        return self.policy.choose(position, allowed, self._resettable and position.age > 0)

    def observe(self, position: Position, action: i64, response: i64) -> float:
        """Learn from a step, or from (START, first response) or (GAP, NO_RESPONSE). Return the bits that it cost."""
        alphabets = self.alphabets
        self._window.add(position, action, response)
        bits = 0.0
        if action == START or action == GAP:
            self._interrupt(position, action, response)
        else:
            if action == alphabets.actions:
                alphabets.actions += 1
            bits = self.modeller.observe(position, action, response)
            self.bits += bits
            alphabets.steps += 1
            if alphabets.steps == self._milestone:
                self._curve = append(self._curve, self.bits)
                self._milestone = _milestone_after(self._milestone)
        if response == alphabets.responses:
            alphabets.responses += 1
        position.advance(action, response)
        return bits

    def _interrupt(self, position: Position, action: i64, response: i64) -> None:
        if action == START:
            self.resets += 1
            self.starts.add(0, response, 1)
            if position.age > 0:
                self.endings.add(0, position.word(0), 1)
        self.modeller.interrupt(position, action, response)

    def curve(self) -> list[tuple[int, float]]:
        points: list[tuple[int, float]] = []
        steps: i64 = 1
        for bits in self._curve:
            points.append((steps, bits))
            steps = _milestone_after(steps)
        if points and points[-1][0] < self.alphabets.steps:
            points.append((self.alphabets.steps, self.bits))
        return points

    def change_policy(self, options: Options) -> None:
        """Go on with options that differ only in the policy and in whether it may reset."""
        if options != self.options:
            self.policy = new_policy(options, self.alphabets, self._window, self.modeller, self._chance)
            self.options = options
            self._resettable = options.resettable

    def dump(self) -> Fields:
        return {
            "options": asdict(self.options),
            "alphabets": self.alphabets.dump(),
            "one_action": self._one_action,
            "bits": self.bits,
            "starts": self.starts.dump(),
            "endings": self.endings.dump(),
            "curve": packed(self._curve),
            "chance": self._chance.state,
            "positions": [position.dump() for position in self._positions],
            "trail": self._window.dump(),
            "modeller": self.modeller.dump(),
            "policy": self.policy.dump(),
        }

    @staticmethod
    def load(saved: Saved) -> Core:
        alphabets = Alphabets.load(saved.part("alphabets"))
        core = Core(_saved_options(saved.raw("options")), alphabets, saved.flag("one_action"))
        core.bits = saved.number("bits", -1.0)
        core.starts = Rows.load(saved.part("starts"), 1, NO_RESPONSE + 1)
        for response, count in core.starts.as_dict(0).items():
            require(response < alphabets.responses or response == NO_RESPONSE, "starts")
            core.resets += count
        core.endings = Rows.load(saved.part("endings"), 1, alphabets.responses)
        milestones: i64 = 0
        while core._milestone <= alphabets.steps:
            core._milestone = _milestone_after(core._milestone)
            milestones += 1
        core._curve = saved.floats("curve", milestones, -1.0)
        core._chance.state = saved.integer("chance")
        positions = saved.items("positions")
        require(0 < len(positions) <= MAX_HISTORIES, "positions")
        core._window.restore(saved.part("trail"), alphabets.actions, alphabets.responses, len(positions))
        for number, fields in enumerate(positions):
            core.position(number).restore(Saved(fields), alphabets.actions, alphabets.responses, core._window.now)
        core.modeller.restore(saved.part("modeller"))
        core.policy.restore(saved.part("policy"))
        return core


def _milestone_after(steps: i64) -> i64:
    """About eight to each doubling."""
    return steps + 1 + steps // 11


def _saved_options(fields: Any) -> Options:
    try:
        return checked_options(**fields)
    except (ValueError, TypeError):
        require(False, "options")
        raise
