import random

import numpy as np
import pytest

from histree.engine.learner import Learner
from histree.engine.options import MAX_DEPTH, MIN_MEMORY


def noise(symbols, steps):
    return np.random.default_rng(0).integers(symbols, size=steps)


@pytest.mark.parametrize("policy", ["curious", "random"])
def test_what_is_kept_stays_within_the_memory_bound(policy):
    bounded, free = (Learner(range(4), range(50), policy=policy, memory=memory) for memory in (2**18, 2**28))
    for responses in noise(50, 20_000).reshape(10, -1).tolist():
        for learner in bounded, free:
            for response in responses:
                learner.observe(learner.act(), response)
        assert len(bounded.to_bytes()) < 2**18
    assert len(free.to_bytes()) > 2 * 2**18


@pytest.mark.parametrize("memory", [MIN_MEMORY, 2**18])
def test_a_learner_that_noise_has_filled_still_learns_a_law(memory):
    learner = Learner("a", range(8), memory=memory)
    learner.observe_many(None, noise(8, 20_000))
    cycle = [0, 1, 0, 2, 0, 3]
    learner.observe_many(None, cycle * 3000)
    assert learner.observe_many(None, cycle * 100) / 600 < 0.2


def test_pruning_drops_noise_and_keeps_a_law():
    learner, chance = Learner(["law", "noise"], range(8), memory=2**17), random.Random(0)
    response, surprises = 0, []
    for _ in range(30_000):
        action = chance.choice(learner.actions)
        response = (response + 1) % 8 if action == "law" else chance.randrange(8)
        surprise = learner.observe(action, response)
        if action == "law":
            surprises.append(surprise)
    assert np.mean(surprises[-5000:]) < 0.05


@pytest.mark.parametrize("depth", [0, 1, 2, 3, 4, MAX_DEPTH])
def test_no_context_looks_further_back_than_the_depth(depth, explored):
    learner, _ = explored("parity", 3000, depth=depth, policy="random")
    assert max(len(context.past) for context in learner.model().contexts()) <= depth


@pytest.mark.parametrize("lag", [1, 2, 3])
def test_a_context_may_look_as_far_back_as_the_depth(lag):
    actions = noise(2, 8000)
    learner = Learner([0, 1], depth=lag)
    learner.observe_many(actions[lag:], actions[:-lag])
    assert max(len(context.past) for context in learner.model().contexts()) == lag


def test_at_depth_zero_a_prediction_is_the_actions_frequencies(explored):
    learner, run = explored("counter", 3000, depth=0)
    model = learner.model()
    assert model.machine().states == 1
    for end in range(10):
        assert model.predict(run.events[:end], "count") == pytest.approx({"ring": 1 / 3, "quiet": 2 / 3}, abs=0.01)
