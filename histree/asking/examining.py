"""Runs a deterministic machine's tests on a live system. It only yields requests, and is sent the replies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from itertools import islice
from typing import Any, Final, NamedTuple, TypeVar

from histree.adapters.environment import Step
from histree.engine.questions.answers import Answers, Difference
from histree.engine.questions.atlas import Atlas
from histree.engine.questions.differences import is_settled
from histree.engine.questions.separators import Word
from histree.engine.questions.suites import Suite, recorded_words
from histree.engine.words.labels import NOTHING, RESET, Label

Result = TypeVar("Result")
Script = Generator[Any, Step | None, Result]  # None is the reply to an action that came after the episode's end

LEAD: Final = 5  # a difference is believed once it has come this many times more than any other outcome
_MOST_REPEATS: Final = 30
_MOST_SHORTENINGS: Final = 500  # tests spent on finding a shorter difference
_MOST_CHECKS: Final = 4000  # separators that are worked out for one sequence
_BLOCKED: Final = object()


class _Deviation(NamedTuple):
    word: Word
    answer: Any  # to its last action, or the first response


class Examination:
    """A machine that has not confirmed its transitions is mostly guesses, so its own episodes are its tests."""

    def __init__(self, atlas: Atlas, actions: Sequence[Label], extra_states: int) -> None:
        self._atlas, self._actions = atlas, actions
        self.suite = Suite(atlas, extra_states, actions) if is_settled(atlas) or not atlas.events else None
        self.words = self.suite.words() if self.suite else recorded_words(atlas, actions)
        self._knows_masks = atlas.is_learned and is_settled(atlas)
        self.done = 0  # tests
        self.flukes = 0  # deviations that did not repeat
        self.cut = 0  # tests that a time limit ended
        self.difference: Difference | None = None

    def script(self) -> Script[None]:
        found = None
        tried: set[Word] = set()
        for word in self.words:
            word = word[: len(found.word) - 1] if found else word  # only a shorter difference is news
            if word and word not in tried:
                tried.add(word)
                if deviation := (yield from self._confirmed(word)):
                    shorter = yield from self._shortened(deviation, tried)
                    found = shorter if found is None or len(shorter.word) < len(found.word) else found
            self.done += 1
        self.difference = found and self._described(found)

    def _confirmed(self, word: Word) -> Script[_Deviation | None]:
        if (deviation := (yield from self._run(word))) is None:
            return None
        votes: Counter[_Deviation | None] = Counter({deviation: 1, None: 0})
        places: Counter[Word | None] = Counter({deviation.word: 1, None: 0})  # a wrong answer may vary
        for _ in range(_MOST_REPEATS):
            deviation = yield from self._run(word)
            votes[deviation] += 1
            places[deviation and deviation.word] += 1
            (best, most), (_, next_most) = places.most_common(2)
            if best is None and most > next_most + 1:
                break
            if best is not None and most >= next_most + LEAD:
                return next(each for each, _ in votes.most_common() if each and each.word == best)
        self.flukes += 1
        return None

    def _run(self, word: Word) -> Script[_Deviation | None]:
        """The first thing in a test that the machine does not expect."""
        atlas, actions = self._atlas, self._actions
        first, state, _ = atlas.starts[0]
        step = yield RESET
        assert step is not None
        if first is not NOTHING and step.response is not NOTHING and step.response != first:
            return _Deviation(word[:1], step.response)
        for at in range(1, len(word) + 1):
            allowed = () if step.done else actions if step.allowed is None else step.allowed
            if self._knows_masks and state in atlas.masks:
                for number, action in enumerate(actions):
                    if action in allowed and atlas.forbids(state, action):
                        step = yield action
                        return None if step is None else _Deviation((*word[:at], number), step.response)
            if at == len(word):
                break
            action = actions[word[at]]
            is_masked = not step.done and action not in allowed
            if action not in allowed or (step := (yield action)) is None:
                if atlas.has_time_limit and not is_masked:
                    self.cut += 1
                    break
                return _Deviation(word[: at + 1], _BLOCKED)
            [move] = atlas.cells[state][action]
            if step.response != move.response:
                return _Deviation(word[: at + 1], step.response)
            state = move.target
        return None

    def _shortened(self, found: _Deviation, tried: set[Word]) -> Script[_Deviation]:
        limit = len(tried) + _MOST_SHORTENINGS
        while self.suite:
            for word in sorted(
                set(self._shortcuts(self.suite, found.word)) - tried, key=lambda word: (len(word), word)
            ):
                if len(word) < len(found.word) and len(tried) < limit:
                    tried.add(word)
                    if (shorter := (yield from self._confirmed(word))) and len(shorter.word) < len(found.word):
                        found = shorter
                        break
            else:
                break
        return found

    def _shortcuts(self, suite: Suite, word: Word) -> Iterator[Word]:
        """With a quicker way to some state, with an action left out, or with a quicker check of some state."""
        separators, start = suite.separators, self._atlas.starts[0][1]
        state = start
        for at in range(1, len(word)):
            others = (other for other in suite.access if separators.classes[other] != separators.classes[state])
            checks = {separators.between(state, other) for other in islice(others, _MOST_CHECKS // len(word) + 1)}
            for shortcut in (
                suite.access[state] + word[at:],
                word[:at] + word[at + 1 :],
                *(word[:at] + c for c in checks),
            ):
                yield shortcut[:1] + suite.defined(start, shortcut[1:])
            state = separators.targets[state][word[at]]

    def _described(self, found: _Deviation) -> Difference:
        atlas, actions = self._atlas, [self._actions[number] for number in found.word[1:]]
        first, state, _ = atlas.starts[0]
        theirs = Answers({} if found.answer is _BLOCKED else {found.answer: 1.0})
        if not actions:
            return Difference(NOTHING, [], [], (Answers({first: 1.0}), theirs))
        responses = []
        for action in actions[:-1]:
            [move] = atlas.cells[state][action]
            responses.append(move.response)
            state = move.target
        return Difference(first, actions, responses, (Answers(atlas.law(((state, 1.0),), actions[-1])), theirs))
