"""Sequences that tell the states of a deterministic machine apart."""

# Not compiled: numpy does the refinement, and the rest runs once for each split.

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Final

from histree.engine.questions.atlas import Atlas
from histree.engine.words.labels import Label

Word = tuple[int, ...]  # numbers of actions

_PAIRS_TRIED: Final = 12  # whose separators are candidates for each split
_Block = list[tuple[int, int]]  # states that have answered alike, each with the state that it has reached


class Separators:
    """An action with no transition has an output of its own, and leads to the state `void`, where all have it."""

    def __init__(self, atlas: Atlas, actions: Sequence[Label]) -> None:
        import numpy  # not at the top: importing the engine stays quick

        self.void = atlas.states
        self.targets = [[self.void] * len(actions) for _ in range(self.void + 1)]
        self._outputs = [[0] * len(actions) for _ in range(self.void + 1)]
        numbers: dict[Label, int] = {}
        for state, cells in enumerate(atlas.cells):
            for index, action in enumerate(actions):
                for move in cells.get(action, ()):
                    self.targets[state][index] = move.target
                    self._outputs[state][index] = numbers.setdefault(move.response, len(numbers) + 1)
        # Level k has the classes of the states that answer alike to all sequences of k actions (Moore).
        self._levels: list[Any] = [numpy.zeros(self.void + 1, numpy.int32)]
        targets, columns = numpy.array(self.targets).T, numpy.array(self._outputs).T
        while True:
            finer = self._levels[-1].astype(numpy.int64)
            for column in columns:
                finer = numpy.unique(finer << 32 | column, return_inverse=True)[1]
            if finer.max() == self._levels[-1].max():
                break
            self._levels.append(finer.astype(numpy.int32))
            columns = finer[targets]
        self.classes: list[int] = self._levels[-1].tolist()

    def between(self, one: int, other: int) -> Word:
        """A shortest one, for states of different classes."""
        word = []
        depth = bisect_left(self._levels, True, key=lambda level: bool(level[one] != level[other]))
        for level in self._levels[depth - 1 : 0 : -1]:
            pairs = enumerate(zip(self.targets[one], self.targets[other], strict=True))
            action, (one, other) = next(way for way in pairs if level[way[1][0]] != level[way[1][1]])
            word.append(action)
        outputs = zip(self._outputs[one], self._outputs[other], strict=True)
        return (*word, next(action for action, (ours, theirs) in enumerate(outputs) if ours != theirs))

    def identifiers(self, weights: Mapping[int, int], caution: float) -> dict[int, list[Word]]:
        """For the class of each state, sequences such that any two have a common prefix that separates them.

        One adaptive experiment goes on while it can split. States that it has run together get another, which
        counts as `caution` actions. `weights` says how often each state is to be identified.
        """
        members = {self.classes[state]: state for state in weights}
        words: dict[int, list[Word]] = {number: [] for number in members}
        pending: list[tuple[Word, _Block]] = [((), [(state, state) for state in members.values()])]
        while pending:
            prefix, block = pending.pop()
            reached = list({self.classes[now]: now for _, now in block}.values())
            if len(reached) > 1:
                word = min(self._candidates(reached), key=lambda word: self._cost(block, word, weights, caution))
                pending += [(prefix + word, part) for part in self._split(block, word)]
                continue
            for state, _ in block:
                words[self.classes[state]].append(prefix)
            if len(block) > 1:
                pending.append(((), [(state, state) for state, _ in block]))
        return words

    def _candidates(self, states: list[int]) -> Iterator[Word]:
        splitting = [
            (action,)
            for action, output in enumerate(self._outputs[states[0]])
            if any(self._outputs[state][action] != output for state in states)
        ]
        yield from splitting
        if not splitting or len(states) <= 4 * _PAIRS_TRIED:
            stride = max(len(states) // _PAIRS_TRIED, 1)
            yield from {self.between(states[at - 1], states[at]): None for at in range(0, len(states), stride)}

    def _cost(self, block: _Block, word: Word, weights: Mapping[int, int], caution: float) -> float:
        """Its length, and a price for the states that it runs together, for each bit that it tells."""
        spent = gained = 0.0
        for part in self._split(block, word):
            together = Counter(self.classes[now] for _, now in part)
            for state, now in part:
                spent += weights[state] * (len(word) + caution * math.log2(together[self.classes[now]]))
                gained += weights[state] * math.log2(len(block) / len(part))
        return spent / gained

    def _split(self, block: _Block, word: Word) -> list[_Block]:
        parts: dict[tuple[int, ...], _Block] = defaultdict(list)
        for state, now in block:
            outputs = []
            for action in word:
                outputs.append(self._outputs[now][action])
                now = self.targets[now][action]
            parts[tuple(outputs)].append((state, now))
        return list(parts.values())
