"""One attempt to learn the system exactly, under fixed assumptions: what stands for a reset, and what is believed."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import ENDED, GAP, START, action_of, detail_of, history_of, response_of
from histree.engine.evidence.masks import Masks
from histree.engine.learners.exact.builder import Builder
from histree.engine.learners.exact.carrier import Carrier
from histree.engine.learners.exact.experimenter import HOMEWARD, Experimenter
from histree.engine.learners.exact.homing import Homing
from histree.engine.learners.exact.ints import NONE
from histree.engine.learners.exact.landmark import Landmark
from histree.engine.learners.exact.recorder import Recorder
from histree.engine.learners.exact.routes import RESET
from histree.engine.learners.exact.tree import Tree, is_refusal
from histree.engine.learners.exact.walker import Walker

_SLICE: Final = 100_000  # of work for one choice, which is a millisecond or two
_READING: Final = 24  # the work of one event


@final
class Reader:
    """A pass over the archive."""

    def __init__(self) -> None:
        self.time: i64 = 0
        self.walkers: list[Walker] = []

    def walker(self, history: i64) -> Walker:
        while len(self.walkers) <= history:
            self.walkers.append(Walker())
        return self.walkers[history]

    def carry(self, carrier: Carrier) -> None:
        self.time = carrier.integer(self.time)
        for history in range(carrier.integer(len(self.walkers))):
            self.walker(history).carry(carrier)


@final
class Inquiry:
    def __init__(
        self, archive: Archive, masks: Masks | None, landmark: Landmark, width: i64, capacity: i64, chance: Chance
    ) -> None:
        """An empty landmark means that there is a reset."""
        self.tree = Tree()
        self.builder = Builder(self.tree, width, chance)
        self.hypothesis = self.builder.hypothesis
        self.recorder = Recorder(self.builder, masks, capacity)
        self.experimenter = Experimenter(self.builder, self.recorder, chance, landmark.size() == 0)
        self.landmark = landmark
        self.homing = Homing(self.builder, landmark, chance)
        self.reader = Reader()
        self._archive = archive
        self._chance = chance
        self._review = Reader()  # checks a changed hypothesis against the steps that the tree lacks
        self._reviewed: i64 = NONE  # the edition that it is checking
        self._review_end: i64 = 0

    def is_current(self) -> bool:
        return self.reader.time >= self._archive.now

    def is_sound(self) -> bool:
        """Whether the hypothesis is whole, and agrees with every step so far that was not outvoted."""
        is_reviewed = self._reviewed == self.hypothesis.edition and self._review.time >= self._review_end
        is_served = self.is_current() and self.experimenter.is_served()
        return is_served and (self.tree.needed > 1 or (is_reviewed and not self.builder.has_unresolved()))

    def catch_up(self) -> bool:
        """Read a slice of what is new, and say whether that was all. An old log may fill half of the tree."""
        limit, recorder = self.tree.work + _SLICE, self.recorder
        capacity = recorder.capacity
        recorder.capacity = capacity if self._archive.now - self.reader.time < 2 else capacity // 2
        while not self.is_current() and self.tree.work < limit:
            self._read(self.reader)
        recorder.capacity = capacity
        return self.is_current()

    def _read(self, reader: Reader) -> None:
        reader.time = self._archive.first_kept(reader.time)
        event = self._archive.event(reader.time)
        reader.time += 1
        self.tree.work += _READING
        walker, action, response = reader.walker(history_of(event)), action_of(event), response_of(event)
        walker.may_coast = walker.may_coast or reader is self._review
        if action < GAP:
            if action != walker.proposed:
                self.experimenter.end_replay(walker, 0)
            self.recorder.step(walker, action, response, detail_of(event))
        elif action == START and self.landmark.size() == 0:
            if walker.is_driven and detail_of(event) == ENDED:
                self.recorder.end(walker)
            self._begin(walker, response)
        else:
            self.recorder.leave(walker)
            self.experimenter.end_replay(walker, 0)
        walker.is_driven = walker.proposed != NONE and action < GAP
        walker.proposed, walker.last = NONE, response
        if self.landmark.size() > 0:
            walker.matched = self.landmark.advance(walker.matched, action, response)
            if walker.matched == self.landmark.size():
                self._pass_landmark(walker)

    def _begin(self, walker: Walker, response: i64) -> None:
        root = self.recorder.begin(walker, response)
        is_planned = walker.plan.size > 0 and walker.plan.top() == RESET
        if is_planned and (walker.root == NONE or walker.root == root):
            walker.plan.pop()
        else:
            self.experimenter.end_replay(walker, 2 if is_planned else 0)  # a reset cannot follow a reset

    def _pass_landmark(self, walker: Walker) -> None:
        if walker.node == NONE or not walker.is_driven:
            self._begin(walker, 0)
        elif not walker.replays and walker.trail.size == 0 and self.recorder.state_of(walker) == NONE:
            home = self.hypothesis.target[0]
            if home != NONE and walker.straying > 0:
                self.builder.folding.place(walker.node, home)

    def propose(self, history: i64, allowed: vec[i64], may_reset: bool) -> i64:
        """An allowed action or START, at random if there was no time to think. It must have caught up."""
        walker, limit = self.reader.walker(history), self.tree.work + _SLICE
        self.experimenter.walkers = len(self.reader.walkers)
        action = self._refused(walker, allowed)
        if action == NONE:
            self._check_left_out(limit - _SLICE // 2)
            action = self._choose(walker, limit)
        if action == RESET and may_reset:
            return START
        if action == NONE or action == RESET or (len(allowed) < self.hypothesis.width and action not in allowed):
            self.experimenter.end_replay(walker, 0)
            action = allowed[self._chance.below(len(allowed))]
        return action

    def _refused(self, walker: Walker, allowed: vec[i64]) -> i64:
        """An action that is allowed though the hypothesis says otherwise, which is a counterexample."""
        state = self.recorder.state_of(walker) if self.recorder.has_refusals and not walker.replays else NONE
        if state != NONE:
            for action in allowed:
                if is_refusal(self.hypothesis.answer[state * self.hypothesis.width + action]):
                    walker.drop_plan()
                    return action
        return NONE

    def _choose(self, walker: Walker, limit: i64) -> i64:
        self.experimenter.locate(walker)
        action = self.experimenter.choose(walker, limit)
        if self.landmark.size() == 0:
            return action
        while (action == RESET or action == HOMEWARD) and walker.matched == self.landmark.size():
            if action == HOMEWARD and walker.depth == 0:
                return self._chance.below(self.hypothesis.width)  # its own state is yet to be told
            self.homing.arrive(walker)
            self._begin(walker, 0)
            action = self.experimenter.choose(walker, limit)
        if action == RESET or action == HOMEWARD:
            return self.homing.action(walker, self.recorder.state_of(walker))
        self.homing.arrive(walker)
        return action

    def _check_left_out(self, limit: i64) -> None:
        if not self.experimenter.is_served() or self.tree.needed > 1:
            return
        if self._reviewed != self.hypothesis.edition:
            self._reviewed, self._review = self.hypothesis.edition, Reader()
            self._review_end = self._archive.now if self.recorder.has_left_out else 0
        while self._review.time < self._review_end and self.tree.work < limit and self.experimenter.is_served():
            self._read(self._review)

    def carry(self, carrier: Carrier) -> None:
        self.tree.carry(carrier)
        self.builder.carry(carrier)
        self.recorder.carry(carrier)
        self.experimenter.carry(carrier)
        self.homing.carry(carrier)
        self.reader.carry(carrier)
        self._review.carry(carrier)
        self._reviewed, self._review_end = carrier.integer(self._reviewed), carrier.integer(self._review_end)
