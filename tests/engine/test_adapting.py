import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import RESET, UNSEEN


def test_adapting_to_the_same_world_changes_nothing(explored):
    learner, run = explored("maze", 500)
    twin, twin_run = explored("maze", 500)
    learner.adapt(run.world.actions, run.world.responses, resettable=False)
    assert run.go(learner, 200) == twin_run.go(twin, 200)
    assert learner.to_bytes() == twin.to_bytes()


@pytest.mark.parametrize("policy", ["curious", "random", "quick", "counterfactual"])
@pytest.mark.parametrize("responses", [["new"], None])
def test_an_adapted_learner_keeps_its_knowledge_and_takes_only_the_new_actions(policy, responses, explored):
    codes = {"action_codes": ["0", "1"], "response_codes": ["0", "10"]}
    learner, _ = explored("fading light", 300, policy=policy, **codes)
    learner.adapt(["up", "right"], responses, resettable=False)
    learner, taken = Learner.from_bytes(learner.to_bytes()), set()
    for _ in range(100):
        action = learner.act()
        learner.observe(action, "new")
        taken.add(action)
    assert taken == {"up", "right"}
    prediction = learner.model().predict([], "left")
    assert prediction["dark"] > 0.8
    assert (UNSEEN in prediction) == (responses is None)
    assert sum(prediction.values()) == pytest.approx(1)


def test_a_learner_that_only_watched_goes_on_to_explore(run_in):
    run, learner = run_in("chain"), Learner(None)
    learner.observe_many(*run.wander(500))
    assert run.world.error(learner.model()) > 1
    learner.adapt(run.world.actions, resettable=False)
    run.go(learner, 3000)
    assert run.world.error(learner.model()) < 0.1


def test_a_learner_that_began_with_one_action_learns_contexts_of_actions(run_in):
    run, learner = run_in("lock"), Learner(["a"])
    learner.adapt(run.world.actions, resettable=False, policy="random")
    run.go(learner, 5000)
    opened = [context for context in learner.model().contexts() if set(context.counts) == {"open"}]
    assert ["".join(str(action) for action, _ in each.past) + each.action for each in opened] == ["cabb"]


@pytest.mark.parametrize("resettable", [False, True])
def test_an_adapted_learner_resets_only_if_its_new_world_can(resettable, explored):
    learner, run = explored("sink", 100, resettable=not resettable)
    learner.adapt(run.world.actions, resettable=resettable)
    run.events.clear()
    run.go(learner, 500)
    assert any(action is RESET for action, _ in run.events) == resettable
