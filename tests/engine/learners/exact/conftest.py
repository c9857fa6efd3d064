"""Deterministic machines as tables, a loop that runs a learner on one, and an exact comparison."""

import random

import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import RESET


class Box:
    """`rows[state][action]` is (next state, response), or None if forbidden. A state that allows nothing is an end."""

    def __init__(self, rows, noise=0.0, loses=False, seed=0):
        self.rows, self.state, self.noise, self.loses = rows, 0, noise, loses
        self.chance, self.events = random.Random(seed), []
        self.masked = any(None in row for row in rows)

    @classmethod
    def random(cls, states, actions, responses, seed, **options):
        """Every state can reach every other."""
        chance = random.Random(seed)
        rows = [
            [(chance.randrange(states), chance.randrange(responses)) for _ in range(actions)] for _ in range(states)
        ]
        for state, row in enumerate(rows):
            row[chance.randrange(actions)] = (state + 1) % states, chance.randrange(responses)
        return cls(rows, **options)

    @classmethod
    def handshake(cls, length=5, **options):
        """Each step has one right action. Action 3 at the second step is accepted, and spoils only the last answer."""
        dead, rows = 2 * length, []
        for state in range(dead):
            is_spoiled, step = divmod(state, length)
            last = (0, "alert" if is_spoiled else "welcome")
            rows.append([(dead, "alert")] * 4)
            rows[-1][step % 3] = (state + 1, "go on") if step < length - 1 else last
            rows[-1][3] = (length + 1 if step == 1 else state, "ignored")
        return cls([*rows, [(dead, "closed")] * 4], **options)

    def learner(self, resettable=True, **options):
        learner = Learner(range(len(self.rows[0])), resettable=resettable, **options)
        self.restart(learner)
        return learner

    def restart(self, learner):
        learner.start()
        self.state = 0
        self.events.append((RESET, None))

    def take(self, learner, action):
        after, response = self.rows[self.state][action]
        if self.chance.random() < self.noise:
            after, response = self.state if self.loses else after, "timeout"
        self.state = after
        self.events.append((action, response))
        learner.observe(action, response)

    def go(self, learner, steps, until=lambda: False):
        while steps > 0 and not until():
            allowed = [action for action, way in enumerate(self.rows[self.state]) if way]
            action = learner.act(allowed if self.masked else None) if allowed else RESET
            if action is RESET:
                self.restart(learner)
            else:
                self.take(learner, action)
                steps -= 1
        return learner

    def is_learned(self, machine, resettable=True):
        """Whether a machine has one answer for everything, and that is the right one on every sequence."""
        ways = {(move.source, move.action): (move.target, move.response) for move in machine.transitions}

        def agrees(first, start):
            seen = {(first, start)}
            for ours, theirs in (queue := list(seen)):
                for action, way in enumerate(self.rows[ours]):
                    guess = ways.get((theirs, action))
                    if (way and way[1],) != (guess and guess[1],):
                        return False
                    if way and (way[0], guess[0]) not in seen:
                        seen.add((way[0], guess[0]))
                        queue.append((way[0], guess[0]))
            return True

        if resettable:
            return machine.deterministic and agrees(0, machine.initial)
        return machine.deterministic and any(agrees(self.state, start) for start in range(machine.states))

    def fits(self, rows):
        """Whether a table gives every answer that was seen."""
        state = 0
        for action, response in self.events:
            way = (0, None) if action is RESET else rows[state][action]
            if way is None or way[1] != response:
                return False
            state = way[0]
        return True

    def is_told_by(self, machine):
        rows = [[None] * len(self.rows[0]) for _ in range(machine.states)]
        for move in machine.transitions:
            rows[move.source][move.action] = move.target, move.response
        return machine.deterministic and self.fits(rows)


@pytest.fixture
def boxes():
    return Box
