from collections import Counter
from itertools import compress, product

import pytest

from benchmarks.exhaustive import minimum
from benchmarks.papers import gap_to_minimum
from histree import Learner, paper
from histree.engine.learners.paper.preset import PaperForecaster


def live_model(learner):
    """A view of the tracker itself. `model()` would tally a copy afresh, and so hide a wrong running total."""
    model = learner.model()
    model._knowledge.snapshot.blend.contexts = PaperForecaster(learner._core.mixture.modellers[0].tracker.tree)
    return model


def pooled(observed, expected):
    """For each node of the expected model with weights of its own, the counts that it answers for."""
    counts = {}
    for node, residual in observed.residuals().items():
        past, action = expected.state(*node)
        while past and expected.weights[past, action] == expected.weights[past[1:], action]:
            past = past[1:]
        counts.setdefault((past, action), Counter()).update(residual)
    return counts


def total_with(slow, observed, owners):
    """Eq. 13 for the model in which these nodes have the best weights for their residual counts."""
    counts = {node: Counter() for node in owners}
    for node, residual in observed.residuals().items():
        counts[slow.state(counts, *node) or min(owners)].update(residual)
    own = {node: paper.best_weights(counts[node] or {0: 1}) for node in owners}
    suffixes = {(past[start:], action) for past, action in owners for start in range(len(past) + 1)}
    model = {node: own[slow.state(own, *node)] for node in suffixes}
    return slow.description_length(model, "ab", (0, 1)) + slow.data_length_under(observed.weights, model)


@pytest.mark.parametrize("seed", range(12))
def test_the_running_totals_equal_those_recomputed_from_nothing(slow, random_events, feed, seed):
    actions, responses = "abc"[: 1 + seed % 3], tuple(range(2 + seed % 4))
    declared = (None, None) if seed % 5 < 2 else (actions, responses)
    learner = Learner(*declared, preset="paper", depth=3, threshold=1 + seed % 3)
    events = random_events(seed, 1200, actions, responses, breaks=0.05 * (seed % 2))
    for start in range(0, len(events), 150):
        feed(learner, events[start : start + 150])
        for model in learner.model(), live_model(learner):
            observed, expected = paper.observed(model), paper.expected(model)
            frame = model.actions, model.responses, model.open_responses, expected.episodic
            bits, data = paper.lengths(model)
            assert bits == expected.description_length() == slow.description_length(expected.weights, *frame)
            assert data == pytest.approx(slow.data_length_under(observed.weights, expected.weights), abs=1e-6)
            assert data == pytest.approx(observed.data_length(expected), abs=1e-6)
    assert len(expected.weights) > len(actions)


@pytest.mark.parametrize("seed", range(6))
def test_each_node_has_the_best_weights_for_its_residual_counts(random_events, feed, seed):
    learner = Learner("ab", range(3), preset="paper", depth=3)
    model = feed(learner, random_events(seed, 3000, responses=(0, 1, 2))).model()
    expected = paper.expected(model)
    for node, counts in pooled(paper.observed(model), expected).items():
        assert not counts or expected.weights[node] == paper.best_weights(counts)


@pytest.mark.parametrize("seed", range(4))
def test_after_a_step_no_longer_suffix_of_the_history_would_shorten_the_total(slow, random_events, seed):
    learner, past, tried = Learner("ab", (0, 1), preset="paper", depth=3, threshold=1), (), 0
    for action, response in random_events(seed, 200):
        learner.observe(action, response)
        model = live_model(learner)
        observed, expected = paper.observed(model), paper.expected(model)
        owners = set(pooled(observed, expected))
        for start in range(len(past) + 1):
            node = past[start:], action
            if node in owners:
                break
            if node in observed.weights:
                tried += 1
                assert total_with(slow, observed, owners | {node}) >= paper.lengths(model).total - 1e-6
        past = (*past, (action, response))[-3:]
    assert tried > 100


def test_a_deep_node_joins_with_suffixes_that_inherit(random_events, feed):
    events = [(0, 0), (0, 0)]
    for action, _ in random_events(0, 3000, actions=(0, 1)):
        events.append((action, events[-2][0]))  # the action of two steps ago, of which the last event tells nothing
    expected = paper.expected(feed(Learner((0, 1), (0, 1), preset="paper", depth=2), events).model())
    for past in product(product((0, 1), repeat=2), repeat=2):
        assert expected.predict(past, 0)[past[0][0]] > 0.9
    assert any(past and own == expected.weights[past[1:], y] for (past, y), own in expected.weights.items())


def test_a_node_leaves_when_that_shortens_the_total():
    learner = Learner("a", (0, 1), preset="paper", depth=1)
    learner.observe_many(None, [0, 1] * 50)
    assert len(paper.expected(learner.model()).weights) > 1
    learner.observe_many(None, [0, 0, 1, 1] * 2000)
    assert paper.expected(learner.model()).weights == {((), "a"): {0: 1, 1: 1}}


@pytest.mark.parametrize("seed", range(4))
def test_the_exhaustive_minimum_is_that_of_trying_every_model(slow, random_events, feed, seed):
    events = random_events(seed, 150)
    learner = feed(Learner("ab", (0, 1), preset="paper", depth=1, threshold=1), events)
    observed = paper.observed(learner.model())
    nodes, totals = list(observed.weights), []
    for inside in product((False, True), repeat=len(nodes)):
        owners = set(compress(nodes, inside))
        if owners and all(((), action) in owners for _, action in owners):
            totals.append(total_with(slow, observed, owners))
    assert minimum(observed) == pytest.approx(min(totals))


def test_the_tracked_total_is_near_the_exhaustive_minimum():
    for seed in range(12):
        gap, least = gap_to_minimum(seed, 1, 1000)
        assert -1e-6 < gap < 0.03 * least
