"""Worlds whose state no history settles, and the exact filter that knows their tables."""

import random

import numpy as np
import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import RESET


class Hidden:
    """`table[action, response, state, next state]`. With an `end`, that response leads back to state 0 by a start."""

    def __init__(self, table, end=None):
        self.table, self.end = table, end
        self.actions, self.responses, self.states, _ = table.shape
        self._bounds = table.transpose(0, 2, 1, 3).reshape(self.actions, self.states, -1).cumsum(2)

    def step(self, state, action, chance):
        bounds = self._bounds[action, state]
        return divmod(int(bounds.searchsorted(chance.random() * bounds[-1])), self.states)

    def walk(self, steps, seed):
        chance, state = random.Random(seed), 0
        for _ in range(steps):
            action = chance.randrange(self.actions)
            response, state = self.step(state, action, chance)
            yield action, response

    def explored(self, steps, seed=0, learner=None, **options):
        learner = learner or Learner(range(self.actions), range(self.responses), seed=seed, **options)
        chance, state = random.Random(seed), 0
        for _ in range(steps):
            action = learner.act()
            assert action is not RESET
            response, state = self.step(state, action, chance)
            learner.observe(action, response)
        return learner

    def watched(self, steps, **options):
        learner = Learner(range(self.actions), **options)
        learner.start()
        for action, response in self.walk(steps, 1):
            learner.observe(action, response)
            if response == self.end:
                learner.start()
        return learner

    def excess(self, model):
        """The mean divergence in bits from the exact filter, on a walk that the learner never saw."""
        belief, cursor, bits = np.full(self.states, 1 / self.states), model.cursor(), []
        for action, response in self.walk(1500, "test"):
            truth, law = self.table[action].sum(2) @ belief, cursor.predict(action)
            bits.append(sum(p * np.log2(p / law.get(seen, 1e-6)) for seen, p in enumerate(truth) if p > 0))
            belief = belief @ self.table[action, response]
            belief /= belief.sum()
            cursor.advance(action, response)
            if response == self.end:
                cursor.start()
        return np.mean(bits[100:])


def room(height, width, colours, slip=0.0, misread=0.0, seed=0):
    chance, cells = random.Random(seed), height * width
    looks = np.eye(colours)[[chance.randrange(colours) for _ in range(cells)]] * (1 - misread) + misread / colours
    moves = np.zeros((4, cells, cells))
    for action, (down, right) in enumerate([(-1, 0), (0, 1), (1, 0), (0, -1)]):
        for cell in range(cells):
            row, column = divmod(cell, width)
            moves[
                action, cell, min(max(row + down, 0), height - 1) * width + min(max(column + right, 0), width - 1)
            ] = 1
    moves = moves * (1 - slip) + slip * np.eye(cells)
    return Hidden(moves[:, None] * looks.T[None, :, None, :])


def strings(states, symbols, fan, seed=0):
    """A sparse automaton. Each symbol of a state leads to one of `fan` others, and the last symbol ends a string."""
    rng, table = np.random.default_rng(seed), np.zeros((1, symbols + 1, states, states))
    for state in range(states):
        table[0, symbols, state, 0] = 0.1
        for symbol, share in zip(rng.choice(symbols, 2, replace=False), rng.dirichlet([3, 3]), strict=True):
            table[0, symbol, state, rng.choice(states, fan, replace=False)] = 0.9 * share * rng.dirichlet([3] * fan)
    return Hidden(table, end=symbols)


@pytest.fixture(scope="session")
def make():
    return {"room": room, "strings": strings}


@pytest.fixture(scope="session")
def slippery():
    world = room(3, 3, 4, slip=0.15, misread=0.1)
    return world, world.explored(8000)
