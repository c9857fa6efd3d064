import random
from collections import Counter
from itertools import pairwise

import pytest

from histree.engine.learner import Learner
from histree.engine.options import POLICIES
from histree.engine.words.labels import RESET


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("name", ["lock", "protocol"])
def test_a_mask_is_never_violated_even_if_it_changes_at_random(policy, name, run_in):
    run, chance = run_in(name), random.Random(0)
    learner = run.world.learner(policy=policy)
    for _ in range(2000):
        allowed = chance.sample(run.world.actions, chance.randint(1, len(run.world.actions)))
        action = learner.act(allowed)
        assert action in allowed
        learner.observe(action, run.respond(action))


@pytest.mark.parametrize("policy", POLICIES)
def test_the_order_of_a_mask_and_a_mask_of_everything_change_nothing(policy, explored):
    _, run = explored("lock", 300, policy=policy)
    learner = run.world.learner(policy=policy)
    for action, response in run.events:
        assert learner.act(["c", "a", "b", "a"]) == action
        learner.observe(action, response)


@pytest.mark.parametrize("policy", POLICIES)
def test_only_a_resettable_learner_asks_for_a_reset(policy, explored):
    assert explored("sink", 500, policy=policy)[0].resets == 1


@pytest.mark.parametrize("policy", ["curious", "random"])
def test_a_reset_never_follows_a_reset(policy, explored):
    learner, run = explored("sink", 2000, policy=policy, resettable=True)
    assert learner.resets > 5
    assert (RESET, RESET) not in pairwise(action for action, _ in run.events)


@pytest.mark.parametrize("policy", POLICIES)
def test_an_open_alphabet_of_actions_offers_those_seen_so_far(policy):
    learner = Learner(None, policy=policy)
    for known in "a", "ab", "abc":
        learner.observe(known[-1], 0)
        taken = set()
        for step in range(300):
            action = learner.act()
            learner.observe(action, step % 2)
            taken.add(action)
        assert known[-1] in taken
        assert taken <= set(known)


def test_random_takes_each_allowed_action_equally_often():
    learner = Learner("abcd", policy="random")
    taken = Counter(learner.act("abd") for _ in range(3000))
    assert taken == pytest.approx({"a": 1000, "b": 1000, "d": 1000}, abs=100)
