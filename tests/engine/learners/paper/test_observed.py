import pytest

from histree import InputError, Learner, paper


@pytest.mark.parametrize("seed", range(8))
def test_the_tree_grows_and_counts_as_the_equations_say(slow, random_events, feed, seed):
    codes = [["0", "1"], ["0", "110"], ["0", "10", "11"]][seed % 3]
    responses = tuple(range(len(codes)))
    threshold, depth = [(3, 16), (1.5, 2), (0, 3), (3, 0)][seed % 4]
    events = random_events(seed, 500, responses=responses, breaks=0.1 * (seed > 3))
    learner = Learner("ab", responses, preset="paper", threshold=threshold, depth=depth, response_codes=codes)
    found = paper.observed(feed(learner, events).model())
    assert found.weights == slow.observe(events, dict(enumerate(map(len, codes))), threshold, depth)


@pytest.mark.parametrize(("responses", "counts"), [([0], 13), ([0, 1], 19)])
def test_a_node_extends_at_the_reference_count(responses, counts):
    learner = Learner("a", (0, 1), preset="paper")
    for step in range(counts + 1):
        learner.observe("a", responses[step % len(responses)])
        assert len(paper.observed(learner.model()).weights) == (1 if step < counts else 2)


def test_a_constant_world_stops_at_the_depth_limit():
    learner = Learner("a", (0, 1), preset="paper", depth=5)
    learner.observe_many(None, [0] * 1000)
    assert len(paper.observed(learner.model()).weights) == 6


def test_two_histories_never_share_a_context():
    learner = Learner("ab", (0, 1), preset="paper")
    for _ in range(200):
        learner.history(0).observe("a", 0)
        learner.history(1).observe("b", 1)
    nodes = paper.observed(learner.model()).weights
    assert len(nodes) > 20
    assert all(earlier == action for past, action in nodes for earlier, _ in past)


def test_the_views_say_what_they_need():
    learner = Learner("a", (0, 1))
    learner.observe("a", 0)
    with pytest.raises(InputError, match='preset="paper"'):
        paper.observed(learner.model())
    with pytest.raises(InputError, match=r"learner\.model\(\)"):
        paper.observed(learner)
    with pytest.raises(InputError, match="Observe a step"):
        paper.expected(Learner("a", preset="paper").model())
