"""Scores a model against a world whose true behaviour is known.

Missing information is the Kullback-Leibler divergence, in bits, from the true distribution of the next response to the
model's (Little and Sommer, 2013). It is averaged over the allowed actions, after histories that end equally often in
each state, so that it does not favour the states that chance visits.
"""

from __future__ import annotations

import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, Protocol

from histree.adapters.worlds.table import Table
from histree.engine.errors import InputError
from histree.engine.words.labels import UNSEEN, Label, Mark

FEWEST_PROBES, MOST_PROBES = 200, 2000
WANDERING = 12  # random steps at the end of a probe; the shortest way from a start comes before them

Distance = Callable[[dict[Any, float], Mapping[Any, float]], float]


class Walker(Protocol):
    def start(self, first: Any, /) -> object: ...
    def advance(self, action: Any, response: Any, /) -> object: ...
    def predict(self, action: Any, /) -> Mapping[Any, float]: ...


class Predictor(Protocol):
    """A `Model`, or another learner's result in the same shape."""

    def cursor(self) -> Walker: ...


class Probe(NamedTuple):
    """The beginning of an episode, and the true law of the response to each action that may follow."""

    first: Label | Mark
    events: list[tuple[Label, Label]]
    laws: dict[Label, dict[Any, float]]


class _Way(NamedTuple):
    """A way into a state. A start has no state before it."""

    probability: float
    before: int | None
    action: int
    response: Any


class Probes:
    """The fixed histories on which every model of one world is scored."""

    measure = "missing information"

    def __init__(self, table: Table, seed: int = 0) -> None:
        chance, ways, truth = random.Random(seed), _ways_in(table), _Truth(table)
        states = [state for state in ways if any(table.rows[state])]
        if not states:
            raise InputError(f"{table.name} allows no action where it starts, so there is nothing to score.")
        ends = states * math.ceil(FEWEST_PROBES / len(states))
        ends = chance.sample(ends, MOST_PROBES) if len(ends) > MOST_PROBES else ends
        self.probes = [truth.probe(_path(ways, end, chance, table.resettable), end) for end in ends]
        self._responses = frozenset(table.responses)

    def score(self, model: Predictor, distance: Distance | None = None) -> float:
        """The missing information, or the mean of another `distance(law, prediction)`. The true model scores 0."""
        cursor, total, distance = model.cursor(), 0.0, distance or self._divergence
        for first, events, laws in self.probes:
            cursor.start(first)
            for action, response in events:
                cursor.advance(action, response)
            total += sum(distance(law, cursor.predict(action)) for action, law in laws.items()) / len(laws)
        return max(total / len(self.probes), 0.0)

    def _divergence(self, law: dict[Any, float], guess: Mapping[Any, float]) -> float:
        bits = 0.0
        for response, p in law.items():
            # What an open alphabet keeps for new responses is shared among all that it has not met.
            q = guess.get(response) or guess.get(UNSEEN, 0.0) / max(len(self._responses - guess.keys()), 1)
            bits += p * math.log2(p / q) if q > 0 else math.inf
        return bits


def _ways_in(table: Table) -> dict[int, list[_Way]]:
    """For each state that an episode can be in. The search is breadth first, so the first way is a shortest one."""
    ways: dict[int, list[_Way]] = defaultdict(list)
    for probability, state, response, _ in table.starts:
        ways[state].append(_Way(probability, None, 0, response))
    reached = list(ways)
    for state in reached:
        for action, cell in enumerate(table.rows[state]):
            for probability, after, response, done in cell:
                if not done:
                    if after not in ways:
                        reached.append(after)
                    ways[after].append(_Way(probability, state, action, response))
    return ways


def _path(ways: dict[int, list[_Way]], end: int, chance: random.Random, resettable: bool) -> list[_Way]:
    """A path from a start to `end`, drawn backwards. Half of them dwell in idle steps, which hide the state."""
    path: list[_Way] = []
    lingering = chance.choice((0.0, 0.75))
    state: int | None = end
    while state is not None:
        among = ways[state]
        if len(path) >= WANDERING:
            among = among[:1]
        elif chance.random() < lingering:
            among = [way for way in among if way.before == state] or among
        if not resettable:  # a learner that saw one start cannot know what follows a start
            among = [way for way in among if way.before is not None] or among
        path += chance.choices(among, [way.probability for way in among])
        state = path[-1].before
    return path[::-1]


class _Truth:
    """What somebody who knows the table, and sees only actions and responses, expects."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._by_response = cache(self._index)

    def probe(self, path: list[_Way], end: int) -> Probe:
        table, (start, *steps) = self._table, path
        belief = {way.state: way.probability for way in table.starts if way.response == start.response}
        for step in steps:
            mass: dict[int, float] = defaultdict(float)
            for state, weight in belief.items():
                for probability, after in self._by_response(state, step.action).get(step.response, ()):
                    mass[after] += weight * probability
            belief = _normalised(mass)
        laws = {table.actions[action]: self._law(belief, action) for action, cell in enumerate(table.rows[end]) if cell}
        return Probe(start.response, [(table.actions[step.action], step.response) for step in steps], laws)

    def _law(self, belief: dict[int, float], action: int) -> dict[Any, float]:
        law: dict[Any, float] = defaultdict(float)
        for state, weight in belief.items():
            for probability, _, response, _ in self._table.rows[state][action]:
                law[response] += weight * probability
        return _normalised(law)

    def _index(self, state: int, action: int) -> dict[Any, list[tuple[float, int]]]:
        found = defaultdict(list)
        for probability, after, response, done in self._table.rows[state][action]:
            if not done:
                found[response].append((probability, after))
        return found


def _normalised(weights: dict[Any, float]) -> dict[Any, float]:
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items() if weight}
