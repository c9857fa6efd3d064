import random

import numpy as np
import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import RESET


@pytest.mark.parametrize("name", ["parity", "counter", "maze"])
def test_interleaved_histories_teach_one_model_and_each_keeps_its_own_past(name, worlds, run_in):
    learner, chance = worlds[name].learner(), random.Random(0)
    runs, surprises = [run_in(name, seed) for seed in range(4)], []
    for _ in range(12_000):
        number = chance.randrange(4)
        surprises += runs[number].go(learner.history(number), 1)
    assert learner.steps == 12_000
    assert np.mean(surprises[-1000:]) < 0.05
    assert worlds[name].error(learner.model()) < 0.05


def test_history_zero_is_the_learners_own(explored):
    expected, _ = explored("episodes", 300)
    learner, run = explored("episodes", 0)
    for _ in range(150):
        run.go(learner, 1)
        run.go(learner.history(0), 1)
    assert learner.to_bytes() == expected.to_bytes()


def test_a_history_may_be_numbered_by_a_numpy_integer():
    learner, expected = Learner("a"), Learner("a")
    learner.history(np.int64(2)).observe("a", 0)
    expected.history(2).observe("a", 0)
    assert learner.to_bytes() == expected.to_bytes()


@pytest.mark.parametrize("interrupt", [Learner.start, Learner.skip])
def test_no_context_reaches_across_a_start_or_a_gap(interrupt):
    learner = Learner("a", "xy")
    for response in "xy" * 500:
        interrupt(learner)
        learner.observe("a", response)
    assert learner.bits_per_step > 0.99


def test_a_first_response_is_a_context_and_no_step():
    learner = Learner("a")
    for first in random.Random(0).choices("xy", k=200):
        learner.start(first)
        learner.observe("a", first.upper())
    assert (learner.steps, learner.resets) == (200, 200)
    assert learner.model().predict([("a", "Y"), (RESET, "x")], "a")["X"] > 0.95


def test_what_is_learned_does_not_depend_on_who_chose_the_actions(explored):
    explorer, run = explored("maze", 2000)
    watcher = run.world.learner()
    watcher.observe_many(*zip(*run.events, strict=True))
    assert watcher.bits == explorer.bits
    assert watcher.model().contexts() == explorer.model().contexts()
    assert watcher.model().machine() == explorer.model().machine()


def test_any_action_may_be_reported_whatever_was_asked():
    learner = Learner("ab")
    for _ in range(50):
        learner.act(["a"])
        learner.observe("b", "x")
    assert [(context.action, context.counts) for context in learner.model().contexts()] == [("b", {"x": 50})]
