from types import SimpleNamespace

import pytest

from histree import StateMachine, Transition


def machine(rows):
    """`rows[state][action]` is (target, response), or None where there is no transition."""
    moves = [
        Transition(state, action, cell[1], cell[0], 0, 1.0)
        for state, row in enumerate(rows)
        for action, cell in enumerate(row)
        if cell
    ]
    return StateMachine(len(rows), 0, tuple(moves), 0.0, actions=tuple(range(len(rows[0]))))


def random_rows(chance, states, actions, responses):
    """Every state can be reached. Most answers are 0, so that states are slow to tell apart."""

    def response():
        return chance.randrange(responses) if chance.random() < 0.4 else 0

    rows = [[(chance.randrange(states), response()) for _ in range(actions)] for _ in range(states)]
    for state, row in enumerate(rows):
        row[chance.randrange(actions)] = (state + 1) % states, response()
    return rows


def mutant(chance, rows, extra=0):
    """Some states are cloned, and then some transitions changed."""
    rows = [list(row) for row in rows]
    for _ in range(extra):
        row, action = rows[-1] if chance.random() < 0.5 else chance.choice(rows), chance.randrange(len(rows[0]))
        rows.append(list(rows[row[action][0]]))
        row[action] = len(rows) - 1, row[action][1]
    for _ in range(chance.choice([1, 1, 2])):
        row, action = rows[-1] if extra else chance.choice(rows), chance.randrange(len(rows[0]))
        target, response = row[action]
        row[action] = (chance.randrange(len(rows)), response) if chance.random() < 0.8 else (target, response + 1)
    return rows


def answers(rows, actions):
    state, responses = 0, []
    for action in actions:
        state, response = rows[state][action]
        responses.append(response)
    return responses


def distance(one, other):
    """The length of the shortest difference, from the sets of pairs at each depth. None if there is none."""
    pairs = {(0, 0)}
    for length in range(1, len(one) * len(other) + 1):
        cells = [(x, y) for a, b in pairs for x, y in zip(one[a], other[b], strict=True) if x and y]
        if any(x[1] != y[1] for x, y in cells):
            return length
        pairs = {(x[0], y[0]) for x, y in cells}
    return None


@pytest.fixture
def mealy():
    return SimpleNamespace(machine=machine, rows=random_rows, mutant=mutant, answers=answers, distance=distance)
