from collections import Counter

import pytest

from histree.engine.words.labels import RESET

SEEDS = range(3)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("name", "steps"),
    [("fading light", 1000), ("blinking light", 2000), ("parity", 4000), ("lock", 8000), ("masks", 6000)],
)
def test_a_small_world_is_learned(name, steps, seed, explored):
    learner, run = explored(name, steps, seed)
    assert run.world.error(learner.model()) < 0.05


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("name", "options"),
    [("chain", {}), ("chain", {"responses": None}), ("episodes", {}), ("sink", {"resettable": True})],
)
def test_it_plans_its_way_to_where_random_actions_seldom_go(name, options, seed, explored):
    curious, run = explored(name, 3000, seed, **options)
    aimless, _ = explored(name, 3000, seed, policy="random", **options)
    assert run.world.error(curious.model()) < 0.1
    assert run.world.error(aimless.model()) > 0.2


@pytest.mark.parametrize("seed", SEEDS)
def test_noise_does_not_trap_it(seed, explored):
    _, run = explored("television", 12_000, seed)
    late = run.events[-4000:]
    assert {response for action, response in late if action != "watch"} == set(range(12))
    assert sum(action == "watch" for action, _ in late) < 3200


@pytest.mark.parametrize("name", ["noise", "constant"])
def test_where_there_is_nothing_to_learn_it_keeps_trying_every_action(name, explored):
    _, run = explored(name, 5000)
    taken = Counter(action for action, _ in run.events[-2000:])
    assert min(taken[action] for action in run.world.actions) > 200


@pytest.mark.parametrize("seed", SEEDS)
def test_it_resets_out_of_a_sink(seed, explored):
    _, run = explored("sink", 2000, seed, resettable=True)
    assert sum(response == "pit" for _, response in run.events[-1000:]) < 600


@pytest.mark.parametrize("name", ["constant", "fading light"])
def test_resets_grow_rare_once_they_bring_nothing(name, explored):
    _, run = explored(name, 10_000, resettable=True)
    assert sum(action is RESET for action, _ in run.events[-5000:]) < 100


def test_it_notices_when_the_world_changes(explored, run_in):
    learner, _ = explored("fading light", 2000)
    run = run_in("blinking light")
    run.go(learner, 10_000)
    history = [*run.events, ("left", "dark"), ("right", "light")]
    assert learner.model().predict(history, "right")["dark"] > 0.9  # it was 5/9
