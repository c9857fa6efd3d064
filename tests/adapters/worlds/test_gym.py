import random

import numpy as np
import pytest

import histree

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces


def play(world, steps=400):
    """Random episodes, as (action, reply) with None for a reset."""
    choose, reply = random.Random(0).choice, world.reset(3)
    yield None, reply
    for _ in range(steps):
        action = None if reply.done else choose(reply.allowed or world.actions)
        reply = world.reset() if action is None else world.step(action)
        yield action, reply


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi", "CliffWalking-v1", "Blackjack-v1"])
@pytest.mark.filterwarnings("ignore:.*latest versioned")
def test_a_run_is_gymnasiums_own(name):
    env = gymnasium.make(name)
    for number, (action, reply) in enumerate(play(histree.world(f"gym:{name}", reward=True))):
        if action is None:
            (seen, info), reward, done = env.reset(seed=None if number else 3), 0, False
        else:
            seen, reward, terminated, truncated, info = env.step(action)
            done = terminated or truncated
        assert (reply.response, reply.done) == ((seen, reward), done)
        if "action_mask" in info and not done:
            assert list(reply.allowed) == np.flatnonzero(info["action_mask"]).tolist()


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi", "CliffWalking-v1"])
def test_the_published_table_allows_all_that_happens(name):
    world = histree.world(f"gym:{name}")
    table, state = world.known_table(), None
    for action, reply in play(world):
        ways = table.starts if action is None else table.rows[state][action]
        (state,) = {way.state for way in ways if way.response == reply.response}


def test_a_world_that_departs_from_its_table_has_no_truth():
    assert histree.world("gym:Taxi,fickle_passenger=True").known_table() is None
    assert histree.world("gym:Blackjack-v1").known_table() is None


def test_arguments_reach_the_environment():
    world = histree.world('gym:FrozenLake-v1,desc=["SF","FG"],is_slippery=false')
    world.reset(0)
    assert [world.step(2), world.step(1)] == [histree.Step(1), histree.Step(3, done=True)]


@pytest.mark.parametrize(
    ("spec", "options", "message"),
    [
        ("CartPole-v1", {}, "4 continuous readings(.|\n)*--bins N.*--map"),
        ("CartPole-v1", {"bins": [2, 2]}, "one number, or 4"),
        ("CartPole-v1", {"bins": 0}, "from 1 to"),
        ("CartPole-v1", {"mapping": "math:pi"}, "needs a function"),
        ("Pendulum-v1", {"mapping": len}, "continuous actions"),
        ("FrozenLak-v1", {}, "FrozenLake"),
    ],
)
def test_what_cannot_be_explored_is_explained(spec, options, message):
    with pytest.raises(histree.InputError, match=message):
        histree.world(f"gym:{spec}", **options)


def test_a_mapping_function_gives_the_label(module):
    module("def lean(observation):\n    return observation[2] > 0\n")
    responses = {reply.response for _, reply in play(histree.world("gym:CartPole-v1", mapping="mine:lean"))}
    assert responses == {False, True}


def test_bins_are_equal_between_bounds_and_cover_open_sides():
    from histree.adapters.worlds.spaces import reader

    box = spaces.Box(np.float32([0, -np.inf, 0]), np.float32([8, np.inf, np.inf]))
    read = reader("box", spaces.Dict(a=spaces.Discrete(3), b=box, c=spaces.MultiBinary(2)), [4, 4, 2])
    assert read({"a": np.int64(2), "b": np.array([0, -50, 0.5]), "c": np.array([0, 1])}) == (2, (0, 0, 0), (0, 1))
    assert read({"a": 0, "b": np.array([3.9, 0.5, 9]), "c": [1, 1]}) == (0, (1, 2, 1), (1, 1))
    assert read({"a": 0, "b": np.array([8, 50, 0]), "c": [1, 1]})[1] == (3, 3, 0)


def test_a_picture_needs_a_mapping_function():
    from histree.adapters.worlds.spaces import reader

    with pytest.raises(histree.InputError, match="--map"):
        reader("screen", spaces.Box(0, 255, (64, 64, 3), np.uint8), 2)


def test_every_listed_action_is_in_its_space():
    from histree.adapters.worlds.spaces import choices

    parts = spaces.Discrete(2, start=5), spaces.MultiDiscrete([2, 3]), spaces.Dict(force=spaces.Box(-1, 1, (1,)))
    listed = choices("robot", spaces.Tuple(parts), 3)
    assert len(listed) == 2 * 6 * 3
    assert (6, (1, 2), ((-1.0,),)) in listed
    assert all(action in spaces.Tuple(parts) for action in listed.values())


def test_explore_opens_an_environment_as_world_does():
    gymnasium = pytest.importorskip("gymnasium")
    opened = histree.explore(histree.world("gym:CartPole-v1", bins=3), 100)
    for given in "gym:CartPole-v1", gymnasium.make("CartPole-v1"):
        assert histree.explore(given, 100, bins=3).curve == opened.curve
