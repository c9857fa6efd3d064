import itertools
import random

import numpy as np
import pytest

import histree
from tests.worlds import Fork


def test_a_path_is_the_shortest_that_avoids_the_labels(mealy):
    chance, lengths = random.Random(0), set()
    for _ in range(150):
        rows = [[(target, "abc"[n]) for target, n in row] for row in mealy.rows(chance, 5, 3, 3)]
        machine = mealy.machine(rows)
        goal, avoid = chance.choice(machine.transitions[5:]).response, [chance.choice([0, 1, rows[4][0][1]])]

        def is_way(word, rows=rows, goal=goal, avoid=avoid):
            responses = mealy.answers(rows, word)
            return responses[-1] == goal and avoid[0] not in [*word, *responses]

        words = (word for length in range(1, 6) for word in itertools.product(range(3), repeat=length))
        shortest, found = next(filter(is_way, words), None), machine.path(goal, avoid)
        assert (found and len(found)) == (shortest and len(shortest))
        assert found is None or (is_way(found) and machine.run(found) == mealy.answers(rows, found))
        lengths.add(found and len(found))
    assert {None, 1, 4} <= lengths


def test_a_login_cannot_be_skipped():
    machine = histree.explore("login", 3000).machine()
    assert machine.run(machine.path("timeout")) == ["hello", "ok", "ok", "data"]
    assert machine.path("data", avoid="password") is None
    for question in lambda: machine.path("date"), lambda: machine.path("data", ["date"]), lambda: machine.run(["date"]):
        with pytest.raises(histree.InputError, match=r"has no .* 'date'"):
            question()


def test_nothing_is_known_after_an_end():
    machine = histree.explore(Fork(), 2000).machine()
    assert machine.run(["on", "on", "left", "on"]) == ["hall", "fork", "win", histree.UNSEEN]
    assert machine.path("go right") == []
    assert machine.path("win", avoid=["go left"]) == ["on", "on", "right"]


def test_the_arrays_give_the_chance_of_winning():
    machine = histree.explore(Fork(), 2000).machine()
    arrays = machine.to_arrays()
    on, left = machine.actions.index("on"), machine.actions.index("left")
    at_fork = arrays["start"] @ arrays["transition"][:, on] @ arrays["transition"][:, on]
    assert at_fork @ arrays["emission"][:, left, machine.responses.index("win")] == pytest.approx(2 / 3, abs=0.1)
    assert np.allclose(arrays["transition"].sum(axis=2), arrays["allowed"])
    assert not arrays["allowed"][arrays["target"][arrays["done"]]].any()
    assert set(arrays) - set(machine.to_arrays(dense=False)) == {"transition", "emission"}
