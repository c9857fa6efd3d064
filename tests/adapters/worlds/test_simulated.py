import pytest

import histree
from histree.adapters.worlds.simulated import ModelWorld
from histree.comparing import Probes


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
