import copy
import random

import pytest

from histree.engine.learner import Learner


def restored(learner):
    return Learner.from_bytes(learner.to_bytes())


def keep_in_step(explored, name, options, *, first=0, steps=1500, histories=1, strides=(1, 2, 30)):
    """Run a learner beside a twin that is saved and restored again and again. Yields the twin at each save."""
    chance = random.Random(0)
    (learner, run), (twin, twin_run) = (explored(name, first, **options) for _ in range(2))
    runs = [(run, twin_run)] + [tuple(explored(name, 0, seed)[1] for _ in range(2)) for seed in range(1, histories)]
    while learner.steps < first + steps:
        twin = restored(twin)
        yield twin
        for _ in range(chance.choice(strides)):
            number = chance.randrange(histories)
            ours, theirs = runs[number]
            assert theirs.go(twin.history(number), 1) == ours.go(learner.history(number), 1)
            assert theirs.events[-1] == ours.events[-1]
    assert twin.to_bytes() == learner.to_bytes()


@pytest.mark.parametrize(
    ("name", "options", "histories"),
    [
        ("blinking light", {"response_codes": ["0", "10"]}, 1),
        ("constant", {"responses": None}, 1),
        ("noise", {"depth": 0}, 1),
        ("noise", {"memory": 2**16}, 2),
        ("television", {"responses": None, "memory": 2**16}, 1),
        ("masks", {}, 1),
        ("episodes", {"responses": None}, 3),
        ("sink", {"resettable": True}, 1),
        ("lock", {"resettable": True, "depth": 1}, 2),
        ("maze", {"responses": None}, 3),
        ("maze", {"memory": 2**17}, 1),
        ("protocol", {"resettable": True, "policy": "random"}, 2),
        ("protocol", {"resettable": True}, 1),
        ("lock", {"preset": "paper"}, 1),
    ],
)
def test_a_restored_learner_goes_on_exactly(name, options, histories, explored):
    assert sum(1 for _ in keep_in_step(explored, name, options, histories=histories)) > 100


def test_a_learner_restored_within_a_search_goes_on_exactly(explored, saved_fields):
    twins = keep_in_step(explored, "maze", {}, steps=600, strides=[1])
    assert sum(saved_fields(twin)["work"]["learners"]["mdl"]["round"] is not None for twin in twins) > 5


def test_a_learner_restored_within_a_replay_goes_on_exactly(explored, saved_fields):
    twins = keep_in_step(explored, "protocol", {}, first=300, steps=1000, strides=[3])
    assert sum(saved_fields(twin)["work"]["policy"]["explorers"][0]["trials"] > 0 for twin in twins) > 2


@pytest.mark.parametrize(("name", "first"), [("noise", 2**15 - 500), ("protocol", 2**16 - 500)])
def test_a_restored_learner_goes_on_exactly_in_a_long_run(name, first, explored):
    twins = keep_in_step(explored, name, {"memory": 2**25}, first=first, steps=12_000, strides=[1000])
    assert sum(1 for _ in twins) == 12


def test_a_learner_restored_with_an_action_unanswered_goes_on_exactly(explored):
    learner, run = explored("maze", 0)
    for _ in range(200):
        action = learner.act()
        twin, response = restored(learner), run.respond(action)
        assert twin.observe(action, response) == learner.observe(action, response)
        assert twin.act() == learner.act()


def test_a_restored_learner_has_the_same_settings_and_model(explored):
    codes = {"action_codes": ["1", "01"], "response_codes": ["00", "1"]}
    learner, run = explored("counter", 1000, seed=2**64 - 1, depth=5, memory=2**24, resettable=True, **codes)
    learner.note = "read with é"
    twin = restored(learner)
    for name in "options", "actions", "responses", "action_codes", "response_codes", "steps", "resets", "bits", "note":
        assert getattr(twin, name) == getattr(learner, name)
    ours, theirs = learner.model(), twin.model()
    assert (theirs.contexts(), theirs.machine(), theirs.curve) == (ours.contexts(), ours.machine(), ours.curve)
    assert theirs.predict(run.events, "count") == ours.predict(run.events, "count")


def test_a_deep_copy_is_a_learner_of_its_own(explored):
    learner, run = explored("maze", 100)
    before, twin = learner.to_bytes(), copy.deepcopy(learner)
    assert twin.to_bytes() == before
    run.go(twin, 10)
    assert learner.to_bytes() == before
