import random
from collections import Counter

import pytest

from benchmarks.papers import TreeWorld, distance, new_learner, run_to
from histree import RESET, InputError, Learner, paper
from histree.engine.vectors import counting


def gains_of(counts):
    return {node: paper.quick_gain(own) for node, own in counts.items()}


def normalised(weights):
    total = sum(weights.values())
    return {action: weight / total if total else 0.0 for action, weight in weights.items()}


@pytest.fixture(params=range(4))
def case(request, random_events, feed):
    """A model, its observed counts, and histories to ask about."""
    seed = request.param
    events = random_events(seed, 400, responses=tuple(range(2 + seed % 2)), breaks=0.1 * (seed > 1))
    model = feed(Learner("ab", range(2 + seed % 2), preset="paper", threshold=1), events).model()
    counts = paper.observed(model).weights
    steps = [event for event in events if event and event[0] is not RESET]
    histories = [tuple(steps[start : start + start % 7]) for start in range(0, 300, 20)]
    return model, counts, histories + [past for past, _ in random.Random(seed).sample(list(counts), 15)]


def test_quick_gives_each_action_n_over_t_of_its_state(slow, case):
    model, counts, histories = case
    tree, gains = paper.policy_tree(model, "quick"), gains_of(counts)
    for past in histories:
        wanted = {action: gains[slow.state(counts, past, action)] for action in "ab"}
        assert paper.quick_gains(model, past) == wanted
        assert tree.after(past) == {action: gain.n / gain.t if gain else 0 for action, gain in wanted.items()}
    assert set(tree) == {(response, past) for response in model.responses for past, _ in counts}


def test_the_base_the_ranges_and_the_weights_are_those_of_the_equations(slow, case):
    model, counts, _ = case
    found, wanted = paper.counterfactuals(model), slow.counterfactual_model(counts)
    assert found.keys() == wanted.keys()
    for g, weights in wanted.items():
        assert found[g] == pytest.approx(weights)


def test_counterfactual_is_the_normalised_reachable_utility(slow, case):
    model, counts, histories = case
    tree, gains = paper.policy_tree(model, "counterfactual"), gains_of(counts)
    for past in histories:
        assert tree.after(past) == pytest.approx(normalised(slow.reachable_utility(counts, gains, past, "ab")))


@pytest.mark.parametrize("policy", ["quick", "counterfactual"])
def test_a_policy_is_a_tree_over_reactions(case, policy):
    tree = paper.policy_tree(case[0], policy)
    assert len(tree) == len(list(tree))
    for _, past in tree:
        assert not past or past[0][0] is RESET or (past[0][1], past[1:]) in tree


@pytest.mark.parametrize("policy", ["quick", "counterfactual"])
def test_what_is_kept_from_step_to_step_equals_the_equations_while_the_tree_is_small(slow, policy):
    world, past = TreeWorld(3), ()
    learner = new_learner(world, policy, 0)
    for _ in range(120):
        action = learner.act()
        past = (*past, (action, world.step(action)))[-6:]
        learner.observe(*past[-1])
        counts = paper.observed(learner.model()).weights
        gains = gains_of(counts)
        kept = dict(enumerate(learner._core.policy.weights(learner._core.position(0), counting(2))))
        if policy == "counterfactual":
            assert kept == pytest.approx(normalised(slow.reachable_utility(counts, gains, past, (0, 1))))
        else:
            states = [gains.get(slow.state(counts, past, action)) for action in (0, 1)]
            assert list(kept.values()) == [gain.utility if gain else 0 for gain in states]
    assert len(counts) > 6


def test_a_sweep_in_slices_ends_with_the_exact_sums(random_events, feed):
    events = random_events(0, 1500)
    learner = feed(Learner("ab", (0, 1), policy="counterfactual", threshold=1), events[:1000])
    learner.act()
    exact = paper.policy_tree(feed(learner, events[1000:-1]).model())
    core, kept = learner._core, []
    core.policy.prospects._steps = core.alphabets.steps
    for _ in range(100):
        core.alphabets.steps += 1  # time passes, and the tree stays as it is
        kept.append(dict(zip("ab", core.policy.weights(core.position(0), counting(2)), strict=True)))
    assert kept[0] == kept[5] != kept[-1]
    assert kept[-1] == pytest.approx(exact.after(events[:-1]))


@pytest.mark.parametrize("policy", ["quick", "counterfactual"])
def test_actions_are_drawn_from_the_policy_tree_and_the_floor(random_events, feed, policy):
    events = random_events(2, 300, actions="aab")
    learner = feed(Learner("ab", (0, 1), policy=policy), events)
    weights = normalised(paper.policy_tree(learner.model()).after(events))
    floor = normalised({action: 1 / tries for action, tries in Counter(action for action, _ in events).items()})
    drawn = Counter(learner.act() for _ in range(4000))
    assert sum(weights.values()) == pytest.approx(1)
    assert drawn["a"] / 4000 == pytest.approx((weights["a"] + floor["a"]) / 2, abs=0.03)


@pytest.mark.parametrize("policy", ["quick", "counterfactual"])
def test_untried_actions_come_first_and_none_is_given_up(policy):
    learner, taken = Learner(range(6), (0, 1), policy=policy), []
    for step in range(600):
        taken.append(learner.act())
        learner.observe(taken[-1], step % 3 % 2 if taken[-1] == 0 else 0)
    assert sorted(taken[:6]) == list(range(6))
    assert set(taken[-200:]) == set(range(6))


def test_counterfactual_converges_in_a_tree_world():
    world = TreeWorld(0, depth=2, contexts=5)
    learner, bits = new_learner(world, "counterfactual", 0, depth=4), []
    for steps in (500, 20_000):
        run_to(learner, world, steps)
        bits.append(distance(world, learner.model())[0])
    assert bits[1] < min(0.005, bits[0] / 5)


def test_only_the_papers_policies_are_trees(case):
    with pytest.raises(InputError, match="quick, counterfactual"):
        paper.policy_tree(case[0])
