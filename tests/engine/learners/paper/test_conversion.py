import pytest

from histree import ANY, RESET, UNSEEN, InputError, Learner, paper


def matches(context, history, action, sole):
    tail = history[len(history) - len(context.past) :]
    if context.action != action or len(context.past) > len(history):
        return False
    pairs = zip(context.past, tail, strict=True)
    return all(x == seen and (y is ANY or y == done or (sole and y is not RESET)) for (y, x), (done, seen) in pairs)


def longest_rule(contexts, history, action, sole):
    """The matching rule that is no other matching rule's parent."""
    found = [index for index, context in enumerate(contexts) if matches(context, history, action, sole)]
    (last,) = set(found) - {contexts[index].parent for index in found}
    return contexts[last]


@pytest.mark.parametrize("seed", range(8))
def test_the_shown_tree_converts_with_the_same_distributions(random_events, feed, seed):
    actions, preset = "abc"[: 1 + seed % 3], "paper" if seed == 7 else "default"
    events = random_events(seed, 3000, actions, (0, 1, 2), breaks=0.1 * (seed > 3))
    model = feed(Learner(actions, None if seed % 2 else (0, 1, 2), preset=preset), events).model()
    tree, history = paper.convert(model), []
    assert any(context.past for context in model.contexts())
    for event in events[:400]:
        history = [] if event is None else [event] if event[0] is RESET else [*history[-8:], event]
        for action in actions:
            shown = longest_rule(model.contexts(), history, action, len(actions) == 1).probabilities
            law = tree.predict(history, action)
            assert {response: law[response] for response in shown} == pytest.approx(shown, abs=1e-9)
    assert (UNSEEN in tree.responses) == model.open_responses
    flags = {"open_responses": tree.open_responses, "episodic": tree.episodic}
    assert paper.TreeModel.decode(tree.encode(), tree.actions, tree.responses, **flags) == tree


def test_any_action_becomes_one_node_for_each(random_events, feed):
    events = [("a", 0)]
    for action, _ in random_events(0, 1000):
        events.append((action, (events[-1][1] + 1 + (action == "b")) % 3))
    model = feed(Learner("ab", range(3)), events).model()
    assert any(action is ANY for context in model.contexts() for action, _ in context.past)
    tree = paper.convert(model)
    assert tree.predict([("a", 1)], "a") == tree.predict([("b", 1)], "a")
    assert tree.reach([("b", 1)], ((("a", 2), ("b", 1)), "a")) > 0.95


def test_a_tree_that_ignores_every_past_action_converts(random_events, feed):
    events = [("a", 0), ("a", 1)]
    for action, _ in random_events(0, 1500):
        events.append((action, (events[-1][1] + events[-2][1] + (action == "b")) % 3))
    model = feed(Learner("ab", range(3)), events).model()
    assert any([action for action, _ in context.past] == [ANY, ANY] for context in model.contexts())
    tree = paper.convert(model)
    for start in range(100):
        history, (action, response) = events[start : start + 3], events[start + 3]
        shown = longest_rule(model.contexts(), history, action, False).probabilities
        assert tree.predict(history, action)[response] == pytest.approx(shown[response], abs=1e-9)


def test_a_model_with_no_context_is_refused():
    with pytest.raises(InputError, match="Observe a step"):
        paper.convert(Learner("a").model())
