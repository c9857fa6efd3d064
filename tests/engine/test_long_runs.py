"""More data never makes a model worse. A small memory makes the latest events a small part of a short run."""

import pickle
import random
from collections import Counter

import pytest

from histree.engine.learner import Learner
from histree.engine.saving.envelope import seal
from histree.engine.words.labels import RESET

SMALL = 2**20  # the window has 2,048 events, and the archive still has room for the whole run


def replayed(machine, events):
    """How often each transition is taken when the printed machine is run over the events."""
    ways = {(move.source, move.action, move.response): move.target for move in machine.transitions}
    starts, state, counts = {first: state for first, state, _ in machine.starts}, machine.initial, Counter()
    for action, response in events:
        if action is RESET:
            state = starts[response]
        else:
            counts[state, action, response] += 1
            state = ways[state, action, response]
    return counts


@pytest.mark.parametrize(
    ("name", "options"),
    [("protocol", {}), ("lock", {"resettable": True}), ("maze", {}), ("blinking light", {}), ("episodes", {})],
)
def test_the_counts_are_those_of_running_the_machine_over_the_whole_run(name, options, explored):
    learner, run = explored(name, 40_000, memory=SMALL, **options)
    machine = learner.model().machine()
    assert {(move.source, move.action, move.response): move.count for move in machine.transitions} == replayed(
        machine, run.events
    )


def test_counts_say_what_they_cover_once_events_are_dropped(explored):
    learner, _ = explored("noise", 60_000, memory=2**16)
    model = learner.model()
    assert 0 < model.machine().steps < 60_000
    assert model.context_steps == sum(sum(context.counts.values()) for context in model.contexts())


@pytest.mark.parametrize("name", ["protocol", "maze", "counter", "lock", "blinking light"])
def test_the_error_never_rises_as_a_run_goes_on(name, explored):
    learner, run = explored(name, 10_000, memory=4 * SMALL, resettable=True)
    best = run.world.error(learner.model())
    for _ in range(4):
        run.go(learner, 25_000)
        error = run.world.error(learner.model())
        assert error < best + 0.005
        best = min(best, error)


def test_a_log_of_one_system_and_then_another_keeps_both(run_in):
    learner, runs = Learner(None, memory=4 * SMALL), []
    for name, episodes in ("counter", 100), ("maze", 1500):
        for seed in range(episodes):
            run = run_in(name, seed)
            learner.start()
            learner.observe_many(*run.wander(60))
        runs.append(run)
    model = learner.model()
    assert [run.world.error(model) < 0.02 for run in runs] == [True, True]


@pytest.mark.parametrize("name", ["protocol", "maze", "masks", "blinking light"])
@pytest.mark.parametrize("work", [None, {"chance": "of another release"}])
def test_a_file_whose_working_state_is_dropped_predicts_the_same_and_goes_on(name, work, explored, saved_fields):
    learner, run = explored(name, 8000)
    twin = Learner.from_bytes(b"".join(seal(saved_fields(learner) | {"work": work})))
    error = run.world.error(learner.model())
    assert run.world.error(twin.model()) == pytest.approx(error, abs=1e-3)
    run.go(twin, 8000)
    assert run.world.error(twin.model()) < error + 0.005


@pytest.mark.parametrize("name", ["protocol", "episodes", "masks"])
def test_a_pickled_model_is_the_same_model(name, explored):
    learner, run = explored(name, 3000)
    model = learner.model()
    twin = pickle.loads(pickle.dumps(model))
    assert (twin.machine(), twin.contexts(), twin.curve) == (model.machine(), model.contexts(), model.curve)
    assert run.world.error(twin) == run.world.error(model)


@pytest.mark.parametrize("name", ["protocol", "maze", "blinking light", "masks"])
def test_the_machine_and_the_predictions_tell_one_story(name, explored):
    learner, run = explored(name, 20_000)
    model = learner.model()
    machine, cursor, moves = model.machine(), model.cursor(), {}
    for move in machine.transitions:
        moves.setdefault((move.source, move.action), {})[move.response] = move
    state = machine.initial
    for time, (action, response) in enumerate(run.events[:3000]):
        move = moves[state, action][response]
        if time > 100:  # a cursor has to find out where the run began
            assert cursor.predict(action)[response] == pytest.approx(move.probability, abs=0.05)
        cursor.advance(action, response)
        state = move.target


def test_contexts_that_do_not_fit_in_the_memory_bound_count_with_their_parents():
    chance, responses = random.Random(0), [0]
    for _ in range(100_000):
        responses.append((responses[-1] * 7 + chance.randrange(12) * 17) % 600)
    bounded, free = Learner([0], memory=2**22), Learner([0])
    for learner in bounded, free:
        learner.observe_many(None, responses)
    small, whole = bounded.model(), free.model()
    assert (whole.contexts_left_out, len(whole.machine().transitions)) == (0, 600 * 12 + 1)
    assert small.contexts_left_out > 0
    assert len(small.machine().transitions) <= 4096
    assert small.context_steps == small.machine().steps == len(responses)
