import math
import random
from itertools import product

import pytest

from histree import NOTHING, RESET, InputError
from histree.paper import TreeModel


def random_model(seed):
    """With empty, sparse, half-full, nearly full and full sets of children, so that every form of their code occurs."""
    rng = random.Random(seed)
    actions, responses = "abc"[: rng.randint(1, 3)], range(rng.choice((1, 2, 3, 7)))
    flags = {"open_responses": rng.random() < 0.3, "episodic": rng.random() < 0.3}
    events = [*product(actions, responses), *(product([RESET], [*responses, NOTHING]) if flags["episodic"] else ())]

    def weights():
        return {x: rng.choice((1, 2, 6, 7, 1000)) for x in rng.sample(responses, rng.randint(1, len(responses)))}

    model = {((), action): weights() for action in rng.sample(actions, rng.randint(1, len(actions)))}
    nodes = list(model)
    for past, action in nodes:
        if len(nodes) < 30 and len(past) < 4:
            size = rng.choice((0, 1, 2, len(events) // 2, len(events) - 2, len(events) - 1, len(events)))
            for event in rng.sample(events, max(0, min(size, len(events)))):
                nodes.append(((event, *past), action))
                model[nodes[-1]] = weights() if rng.random() < 0.6 else model[past, action]
    return actions, responses, model, flags


def test_a_model_reads_back_equal_from_as_many_bits_as_the_formula_says(slow):
    for seed in range(150):
        actions, responses, weights, flags = random_model(seed)
        model = TreeModel(actions, responses, weights, **flags)
        bits = model.encode()
        assert len(bits) == model.description_length() == slow.description_length(weights, actions, responses, **flags)
        read = TreeModel.decode(bits, actions, range(50) if flags["open_responses"] else responses, **flags)
        assert read == model
        assert read.weights == weights


def test_the_bits_are_laid_out_as_the_theory_page_says():
    model = TreeModel("ab", (0, 1), {((), "b"): {0: 2, 1: 1}, ((("b", 0),), "b"): {0: 2, 1: 1}})
    assert model.encode() == "01" + "0" + "0010" + "10" + "1" + "011" + "010" + "0"


@pytest.mark.parametrize(("responses", "costs"), [(2, [2, 5, 5, 5, 2]), (3, [3, 6, 7, 7, 7, 6, 3])])
def test_a_set_of_children_has_the_reference_cost(responses, costs):
    events = list(product("ab", range(responses)))
    for size, cost in enumerate(costs):
        nodes = [((), "a"), *(((event,), "a") for event in events[:size])]
        model = TreeModel("ab", range(responses), {node: {0: 1} for node in nodes})
        assert model.description_length() == 2 + cost + 1 + responses + 2 + size * (costs[0] + 1)


def test_predictions_and_reach_follow_the_longest_suffix_and_the_fallback(slow):
    for seed in range(60):
        actions, responses, weights, flags = random_model(seed)
        model, rng = TreeModel(actions, responses, weights, **flags), random.Random(seed)
        for _ in range(10):
            past = tuple((rng.choice(actions), rng.choice(responses)) for _ in range(rng.randint(0, 6)))
            action, cut = rng.choice(actions), rng.randint(0, len(past))
            assert model.state(past, action) == slow.state(weights, past, action)
            assert model.predict(past, action) == {x: slow.probability(weights, past, action, x) for x in responses}
            context = past[cut:], action
            assert model.reach(past[:cut], context) == pytest.approx(slow.w(weights, past[:cut], context))


def test_a_counted_response_with_no_weight_costs_infinitely_much():
    observed = TreeModel("a", (0, 1), {((), "a"): {0: 3, 1: 1}})
    assert observed.data_length(TreeModel("a", (0, 1), {((), "a"): {0: 1}})) == math.inf
    assert observed.data_length(TreeModel("a", (0, 1), {((), "a"): {0: 1, 1: 1}})) == 4


def test_cut_or_changed_bits_are_refused_or_are_another_model():
    for seed in range(12):
        actions, responses, weights, flags = random_model(seed)
        model = TreeModel(actions, responses, weights, **flags)
        bits = model.encode()
        for at in range(0, len(bits), 1 + len(bits) // 40):
            with pytest.raises(InputError):
                TreeModel.decode(bits[:at], actions, responses, **flags)
            try:
                other = TreeModel.decode(bits[:at] + "10"[int(bits[at])] + bits[at + 1 :], actions, responses, **flags)
            except InputError:
                continue
            assert other != model
        with pytest.raises(InputError, match="go on after its end"):
            TreeModel.decode(bits + "0", actions, responses, **flags)


def test_a_few_bits_cannot_ask_for_a_huge_tree():
    bits = "1" + "0" * 999 + "11" + "0" * 40
    with pytest.raises(InputError, match="end too soon"):
        TreeModel.decode(bits, range(1000), range(10_000))


@pytest.mark.parametrize(
    ("weights", "complaint"),
    [
        ({}, "at least one"),
        ({((("a", 0),), "a"): {0: 1}}, "not its suffix"),
        ({((), "z"): {0: 1}}, "Unknown action"),
        ({((), "a"): {9: 1}}, "Unknown response"),
        ({((), "a"): {0: -1}}, "whole number"),
        ({"a": {0: 1}}, r"pair \(past, action\)"),
        ({((), "a"): {0: 1}, (((RESET, 0),), "a"): {0: 1}}, "episodic=True"),
    ],
)
def test_what_is_no_tree_model_is_refused(weights, complaint):
    with pytest.raises(InputError, match=complaint):
        TreeModel("a", (0, 1), weights)


def test_counts_that_break_the_invariant_have_no_residuals():
    with pytest.raises(InputError, match="no observed counts"):
        TreeModel("a", (0, 1), {((), "a"): {0: 1}, ((("a", 0),), "a"): {0: 2}}).residuals()
