from itertools import accumulate, pairwise

import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import RESET


def all_that_it_says(model, history):
    predictions = [model.predict(history, action) for action in model.actions]
    return predictions, model.contexts(), model.machine(), model.responses, model.curve, model.starts, model.steps


@pytest.mark.parametrize(
    ("name", "options"), [("maze", {}), ("protocol", {"resettable": True}), ("lock", {"policy": "counterfactual"})]
)
def test_taking_a_model_or_saving_never_changes_the_run(name, options, explored):
    watched, run = explored(name, 0, **options)
    for _ in range(100):
        run.go(watched, 7)
        all_that_it_says(watched.model(), run.events[-10:])
        watched.to_bytes()
    alone, lone_run = explored(name, 700, **options)
    assert run.events == lone_run.events
    assert watched.to_bytes() == alone.to_bytes()


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}])
def test_a_model_does_not_change_as_its_learner_goes_on(options, explored):
    learner, run = explored("counter", 500, responses=None, **options)
    history = run.events[-20:]
    expected, unread = all_that_it_says(learner.model(), history), learner.model()
    learner.start("new")
    learner.observe("idle", "newer")
    run.go(learner, 1000)
    assert all_that_it_says(unread, history) == expected


def test_a_model_does_not_change_with_what_is_done_to_its_answers(explored):
    model = explored("fading light", 200)[0].model()
    expected = repr(all_that_it_says(model, []))
    model.predict([], "left").clear()
    model.starts["dark"] = 1
    model.contexts()[0].counts.clear()
    with pytest.raises(AttributeError):
        model.steps = 0
    assert repr(all_that_it_says(model, [])) == expected


def test_the_totals_and_the_curve_are_sums_of_the_surprises(explored):
    learner, run = explored("episodes", 0)
    totals = [0, *accumulate(run.go(learner, 1000))]
    model = learner.model()
    assert (model.steps, model.resets) == (1000, sum(action is RESET for action, _ in run.events))
    assert model.starts == {0: model.resets}
    assert model.endings == {"pit": model.resets - 1}
    assert model.bits_per_step == learner.bits_per_step == pytest.approx(totals[-1] / 1000)
    steps, bits = zip(*model.curve, strict=True)
    assert list(bits) == pytest.approx([totals[step] for step in steps])
    assert (steps[0], steps[-1]) == (1, 1000)
    assert all(earlier < later <= 1.2 * earlier + 1 for earlier, later in pairwise(steps))


@pytest.mark.parametrize("actions", ["ab", None])
def test_a_new_learner_has_an_empty_model(actions):
    model = Learner.from_bytes(Learner(actions).to_bytes()).model()
    assert (model.contexts(), model.machine().transitions, model.curve, model.bits_per_step) == ((), (), (), 0)
    assert model.machine().states == 1
