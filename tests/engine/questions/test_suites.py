import itertools
import random

import pytest

import histree
from tests.worlds import Fork


def is_exposed(mealy, suite, rows, other):
    return any(mealy.answers(rows, test) != mealy.answers(other, test) for test in suite)


@pytest.mark.parametrize("extra", [0, 1, 2])
def test_every_mutant_that_differs_fails_a_test(mealy, extra):
    chance, exposed = random.Random(extra), 0
    for _ in range(40):
        rows = mealy.rows(chance, chance.randint(1, 7), chance.randint(2, 3), 2)
        if any(
            mealy.distance(rows_from(rows, a), rows_from(rows, b)) is None for a in range(len(rows)) for b in range(a)
        ):
            continue
        suite = mealy.machine(rows).tests(extra)
        for _ in range(30):
            other = mealy.mutant(chance, rows, extra)
            differs = mealy.distance(rows, other) is not None
            assert is_exposed(mealy, suite, rows, other) == differs
            exposed += differs
    assert exposed > 300


def rows_from(rows, start):
    size = len(rows)
    return [[((target - start) % size, response) for target, response in rows[(n + start) % size]] for n in range(size)]


def test_no_machine_of_three_states_escapes(mealy):
    cells = list(itertools.product(range(3), range(2)))
    everyone = [[list(flat[n : n + 2]) for n in (0, 2, 4)] for flat in itertools.product(cells, repeat=6)]
    two, three = [[(1, 0), (0, 0)], [(0, 0), (1, 1)]], [[(1, 0), (0, 0)], [(2, 0), (0, 0)], [(2, 0), (0, 1)]]
    for rows, extra in (two, 1), (three, 0):
        suite = mealy.machine(rows).tests(extra)
        passing = [other for other in everyone if not is_exposed(mealy, suite, rows, other)]
        assert passing
        assert all(mealy.distance(rows, other) is None for other in passing)


@pytest.mark.parametrize("extra", [0, 1])
def test_a_suite_is_no_longer_than_that_of_the_wp_method(mealy, extra):
    automata, oracles, systems = (pytest.importorskip(f"aalpy.{name}") for name in ("automata", "oracles", "SULs"))
    chance = random.Random(1)
    for _ in range(10):
        rows = mealy.rows(chance, chance.randint(5, 20), 3, 3)
        setup = {n: {a: (cell[1], cell[0]) for a, cell in enumerate(row)} for n, row in enumerate(rows)}
        theirs = automata.MealyMachine.from_state_setup(setup)
        if theirs.is_minimal():
            oracle = oracles.WpMethodEqOracle(
                [0, 1, 2], systems.AutomatonSUL(automata.MealyMachine.from_state_setup(setup)), len(rows) + extra
            )
            assert oracle.find_cex(theirs) is None
            suite = mealy.machine(rows).tests(extra)
            assert len(suite) <= len(oracle.cache)
            assert sum(map(len, suite)) <= oracle.num_steps


def test_tests_keep_to_masks_and_ends():
    suite = histree.explore(Fork(), 3000).machine().tests()
    assert {test[-1] for test in suite} >= {"left", "right"}
    for test in suite:
        world = Fork()
        world.reset(0)
        assert not any([world.step(action).done for action in test][:-1])


@pytest.mark.parametrize(("extra", "words"), [(-1, "whole number"), (1.5, "whole number"), (10**9, "fewer extra")])
def test_a_number_of_states_that_cannot_be_used_is_refused(mealy, extra, words):
    with pytest.raises(histree.InputError, match=words):
        mealy.machine([[(0, 0), (0, 1)]]).tests(extra)


def test_a_noisy_machine_is_refused():
    with pytest.raises(histree.InputError, match="answers 'fetch' with any of"):
        histree.explore("login", 3000).machine().tests()
