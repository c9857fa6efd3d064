import math
from collections import Counter

import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import ANY, RESET


def matches(context, past, action):
    if context.action != action or len(context.past) > len(past):
        return False
    recent = past[len(past) - len(context.past) :]
    return all(a in (ANY, b) and x == y for (a, x), (b, y) in zip(context.past, recent, strict=True))


def words_in(context):
    return sum(1 + (action is not ANY) for action, _ in context.past)


@pytest.mark.parametrize("name", ["blinking light", "parity", "lock", "maze", "protocol", "episodes"])
@pytest.mark.parametrize("resettable", [False, True])
def test_each_step_is_counted_once_by_the_longest_context_that_fits(name, resettable, explored):
    learner, run = explored(name, 1200, policy="random", resettable=resettable)
    contexts, past = learner.model().contexts(), []
    counted = [Counter() for _ in contexts]
    for action, response in run.events:
        if action is RESET:
            past = []
        else:
            fitting = [index for index, context in enumerate(contexts) if matches(context, past, action)]
            counted[max(fitting, key=lambda index: words_in(contexts[index]))][response] += 1
        past = [*past[-16:], (action, response)]
    assert [context.counts for context in contexts] == counted


def test_contexts_are_ranked_by_the_bits_that_they_save_over_plain_frequencies(explored):
    learner, run = explored("blinking light", 2000)
    contexts, overall = learner.model().contexts(), Counter(response for _, response in run.events)
    saved = [
        sum(count * math.log2(each.probabilities[x] / (overall[x] / 2000)) for x, count in each.counts.items())
        for each in contexts
    ]
    assert [context.bits_saved for context in contexts] == pytest.approx(sorted(saved, reverse=True))


def test_a_parent_is_the_same_context_less_its_oldest_word(explored):
    contexts = explored("parity", 1500)[0].model().contexts()
    assert len(contexts) > 10
    for context in contexts:
        assert (context.parent is None) == (not context.past)
        if context.past:
            parent = contexts[context.parent]
            assert matches(parent, context.past, context.action)
            assert words_in(parent) == words_in(context) - 1


def test_the_tree_of_a_known_world_is_its_law(explored):
    rules = {(each.past, each.action): each for each in explored("fading light", 5000)[0].model().contexts()}
    assert {key for key, rule in rules.items() if sum(rule.counts.values()) > 1} == {
        ((), "left"),
        (((ANY, "dark"),), "right"),
        (((ANY, "light"),), "right"),
    }
    assert rules[((ANY, "light"),), "right"].probabilities["light"] == pytest.approx(4 / 9, abs=0.05)


@pytest.mark.parametrize("name", ["noise", "constant"])
@pytest.mark.parametrize("seed", range(3))
def test_no_context_is_shown_where_the_past_says_nothing(name, seed, explored):
    assert {context.past for context in explored(name, 5000, seed)[0].model().contexts()} == {()}


def test_a_context_is_written_oldest_first():
    learner = Learner([None])
    learner.observe_many(None, "abxcby" * 200)
    rules = {"".join(response for _, response in each.past): each.counts for each in learner.model().contexts()}
    assert (rules["ab"], rules["cb"]) == ({"x": 200}, {"y": 200})
