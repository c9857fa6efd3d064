import copy
import random

import pytest

import histree
from tests.worlds import Fork


def walk(world, chance, steps):
    for _ in range(steps):
        action = chance.choice(world.actions)
        yield action, world.step(action)


@pytest.mark.parametrize(
    ("name", "options"), [("corridors", {}), ("maze", {}), ("lock", {}), ("toggle", {"preset": "paper"})]
)
def test_a_copy_predicts_as_a_cursor_that_walked_the_same_way_and_leaves_the_original_alone(name, options):
    model, world, chance = histree.explore(name, 3000, **options), histree.world(name), random.Random(0)
    cursor, history = model.cursor(), []
    for step in walk(world, chance, 25):
        detour = chance.choice(model.actions), chance.choice(model.responses)
        twin, again = (copy.deepcopy if len(history) % 2 else type(cursor).copy)(cursor), model.cursor()
        twin.advance(*detour)
        again.follow([*history, detour])
        assert (twin.predict(step[0]), twin.state) == (again.predict(step[0]), again.state)
        assert cursor.predict(step[0]) == model.predict(history, step[0])
        cursor.advance(*step)
        history.append(step)


def test_a_copy_knows_what_is_masked():
    cursor = histree.explore(Fork(), 500).cursor()
    cursor.start("go left")
    assert cursor.copy().predict("left") == cursor.predict("left")
    assert cursor.predict("left")["win"] < 0.5


def test_the_state_is_that_of_the_machine():
    model = histree.explore("login", 3000)
    targets = {(move.source, move.action, move.response): move.target for move in model.machine().transitions}
    cursor, state, met = model.cursor(), 0, set()
    cursor.start()
    for action, response in walk(histree.world("login"), random.Random(0), 500):
        cursor.advance(action, response)
        state = targets[state, action, response]
        assert cursor.state == state
        met.add(state)
    assert len(met) == 4


def test_the_state_is_found_from_an_unknown_past_and_survives_a_stray_label():
    model = histree.explore("login", 3000)
    [inside] = {move.target for move in model.machine().transitions if move.response == "data"}
    cursor = model.cursor()
    cursor.advance("fetch", "data")
    cursor.advance("fetch", "never seen")
    assert cursor.state == inside


@pytest.mark.parametrize("policy", ["curious", "random", "quick"])
def test_asking_for_information_does_not_change_the_run(policy):
    def run(asks):
        world = histree.world("lock")
        learner = histree.Learner(world.actions, policy=policy)
        for _ in range(400):
            assert not asks or learner.information("a") > 0
            learner.observe(action := learner.act(), world.step(action))
        return learner.to_bytes()

    assert run(asks=True) == run(asks=False)


def test_information_is_high_for_the_untried_and_falls_on_noise_too():
    learner, chance = histree.Learner(["sure", "noise", "untried"]), random.Random(0)
    for _ in range(300):
        learner.observe("sure", 0)
        learner.observe("noise", chance.randrange(2))
    assert learner.information("untried") > 0.3
    assert max(learner.information("sure"), learner.information("noise")) < 0.003
    with pytest.raises(histree.InputError, match="Unknown action"):
        learner.information("other")
