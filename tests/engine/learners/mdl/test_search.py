from collections import Counter

import pytest

from histree.engine.learner import Learner

SEEDS = range(3)


def pairs_of_states(machine, world):
    """Walks the machine beside a world that has no chance, from the best fitting state. None if no state fits."""
    moves = {(each.source, (each.action, each.response)): each.target for each in machine.transitions}
    for first in range(machine.states):
        pairs = [(world.start, first)]
        for state, ours in pairs:
            reached = [(after, moves.get((ours, event))) for event, after in world.moves(state)]
            pairs += [pair for pair in dict.fromkeys(reached) if pair not in pairs]
        if all(ours is not None for _, ours in pairs):
            return pairs
    return None


@pytest.fixture(scope="module")
def maze_model(explored):
    return explored("maze", 10_000)[0].model()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("name", "states"), [("counter", 3), ("maze", 11)])
def test_the_machine_is_the_worlds_own(name, states, seed, explored):
    learner, run = explored(name, 10_000, seed)
    machine = learner.model().machine()
    assert machine.states == states
    assert len(pairs_of_states(machine, run.world)) == states


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("resettable", [False, True])
def test_garbled_answers_add_no_state_to_a_protocol(resettable, seed, explored):
    learner, run = explored("protocol", 15_000, seed, resettable=resettable)
    assert learner.model().machine().states == 4
    assert run.world.error(learner.model()) < 0.05


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["noise", "constant"])
def test_the_machine_has_one_state_where_the_world_has(name, seed, explored):
    learner, run = explored(name, 0, seed)
    for steps in 50, 50, 100, 300, 500, 2000, 7000:
        run.go(learner, steps)
        assert learner.model().machine().states == 1


@pytest.mark.parametrize(("name", "states"), [("counter", 3), ("maze", 11), ("protocol", 4)])
def test_a_machine_is_found_in_a_log_of_random_actions(name, states, run_in):
    run, learner = run_in(name), Learner(None)
    learner.observe_many(*run.wander(20_000))
    assert learner.model().machine().states == states
    assert run.world.error(learner.model()) < 0.05


def test_a_machine_outlasts_the_events_that_it_was_found_in(explored):
    learner, run = explored("maze", 30_000, memory=2**21)
    assert learner.model().machine().states == 11
    assert run.world.error(learner.model()) < 0.05


def test_the_initial_state_is_where_episodes_start(run_in):
    run, learner = run_in("counter"), Learner(None)
    for _ in range(100):
        run.restart(learner)
        learner.observe_many(*run.wander(30))
    machine = learner.model().machine()
    assert pairs_of_states(machine, run.world)[0] == (run.world.start, machine.initial)


def test_each_state_has_a_way_on_and_each_actions_answers_sum_to_one(explored):
    machine = explored("protocol", 5000)[0].model().machine()
    shares = Counter()
    for each in machine.transitions:
        shares[each.source, each.action] += each.probability
    assert list(shares.values()) == pytest.approx([1] * len(shares))
    assert {source for source, _ in shares} == set(range(machine.states))
    assert 4500 < sum(each.count for each in machine.transitions) <= 5000
    assert machine.bits_saved > 0


def test_a_prediction_sees_through_more_idle_steps_than_any_context_holds(explored):
    model = explored("counter", 5000)[0].model()
    ring, count, idle = ("count", "ring"), ("count", "quiet"), ("idle", "quiet")
    assert model.predict([ring, count, count, *[idle] * 500], "count")["ring"] > 0.95
    assert model.predict([ring, count, *[idle] * 500], "count")["ring"] < 0.05


def test_a_history_that_begins_anywhere_is_placed_by_its_events(maze_model, run_in):
    run, errors = run_in("maze", 7), []
    for _ in range(100):
        run.wander(80)
        errors += [
            run.world.divergence(run.state, a, maze_model.predict(run.events[-60:], a)) for a in maze_model.actions
        ]
    assert sum(errors) / len(errors) < 0.05


def test_a_history_that_fits_several_states_gets_a_share_of_each(maze_model):
    prediction = maze_model.predict([("south", "ew")], "north")  # in one of the three shafts
    assert min(prediction[top] for top in ("nw", "n", "ne")) > 0.1


def test_a_prediction_recovers_from_an_impossible_event(maze_model, run_in):
    run = run_in("maze", 7)
    run.wander(100)
    history = [("north", "nw"), ("north", "esw"), *run.events]
    for action in maze_model.actions:
        assert run.world.divergence(run.state, action, maze_model.predict(history, action)) < 0.05
