import random

import pytest

import histree
from histree.adapters.worlds.simulated import ModelWorld
from histree.comparing import Probes
from tests.worlds import Fork, play_fork


def test_a_saved_model_behaves_like_the_world_that_it_learned(tmp_path):
    histree.explore("maze", 5000, out=tmp_path / "maze.model")
    second_hand = histree.explore(histree.world(tmp_path / "maze.model"), 5000, seed=1)
    assert Probes(histree.world("maze").known_table()).score(second_hand) < 0.05


def test_a_model_of_a_plain_sequence_goes_on_with_it():
    learner = histree.Learner([None])
    learner.observe_many([None] * 3000, list("abc") * 1000)
    world = histree.world(learner.model())
    assert (world.reset(1), world.resettable) == (None, False)
    assert "abc" * 5 in "".join(world.step(None) for _ in range(30))


def test_episodes_start_as_the_learned_ones_did():
    learner = histree.Learner(["go"])
    for first in "xxxy" * 10:
        learner.start(first)
        learner.observe("go", first.upper())
    world = histree.world(learner.model())
    firsts = [world.reset(seed).response for seed in range(400)]
    assert firsts.count("x") / 400 == pytest.approx(0.75, abs=0.07)


def test_a_file_that_is_no_model_is_refused(written):
    with pytest.raises(histree.InputError, match=r"notes\.txt"):
        written("notes.txt", "hello")


def test_an_episode_ends_after_a_response_that_always_ended_one():
    learner = histree.Learner(["go"], resettable=True)
    for _ in range(20):
        learner.start("home")
        learner.observe_many(None, ["road", "hole"])
    world = ModelWorld(learner.model())
    assert [world.step("go"), world.step("go")] == ["road", histree.Step("hole", done=True)]


def test_a_saved_model_starts_masks_and_ends_as_the_real_world_did(tmp_path):
    histree.save(histree.explore(Fork(), 4000), tmp_path / "fork.model")
    world = histree.world(tmp_path / "fork.model")
    firsts = [play_fork(world, seed) for seed in range(300)]
    assert firsts.count("go left") / 300 == pytest.approx(2 / 3, abs=0.1)
    world.reset()
    with pytest.raises(histree.InputError, match=r"does not allow 'left' here. It allows \['on', 'wait'\]"):
        world.step("left")


def test_an_answer_is_given_as_often_as_it_was_counted():
    learner = histree.Learner(["go"], range(1000))
    learner.observe_many(None, [7] * 60)
    world = histree.world(learner.model())
    assert {world.step("go") for _ in range(3000)} == {7}


@pytest.mark.parametrize("steps", [300, 5000], ids=["with untried states", "well known"])
def test_sticking_ends_every_game_of_blackjack(steps):
    pytest.importorskip("gymnasium")
    world, ended = histree.world(histree.explore("gym:Blackjack-v1", steps, reward=True)), 0
    for seed in range(300):
        world.reset(seed)
        ended += getattr(world.step(0), "done", False)
    assert ended == 300


@pytest.mark.filterwarnings("ignore:.*latest versioned")
@pytest.mark.parametrize("seed", [0, 2])
def test_a_simulated_taxi_masks_as_the_real_one(seed):
    gymnasium = pytest.importorskip("gymnasium")
    taxi = gymnasium.make("Taxi").unwrapped
    model = histree.explore("gym:Taxi", 20_000, reward=True, seed=seed)
    world, choose, agreed = histree.world(model), random.Random(0).choice, 0
    reply = world.reset(0)
    for _ in range(2000):
        agreed += reply.allowed == tuple(taxi.action_mask(reply.response[0]).nonzero()[0])
        reply = world.step(choose(reply.allowed))
        reply = world.reset() if reply.done else reply
    assert agreed == 2000
