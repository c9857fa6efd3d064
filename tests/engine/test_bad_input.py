import numpy as np
import pytest

from histree.engine.errors import InputError
from histree.engine.evidence.events import MAX_ACTIONS, MAX_HISTORIES, MAX_RESPONSES
from histree.engine.learner import Learner
from histree.engine.words.labels import RESET

BAD_SETTINGS = {
    "duplicate action": ({"actions": ["a", "b", "a"]}, "action 'a' is a duplicate"),
    "duplicate response": ({"responses": [(1, 2), [1, 2]]}, "response .* is a duplicate"),
    "equal labels": ({"responses": [1, True]}, "True is a duplicate of 1"),
    "no actions": ({"actions": []}, "actions is empty"),
    "no responses": ({"responses": []}, "responses is empty"),
    "a count for an alphabet": ({"actions": 4}, "list of labels"),
    "too many actions": ({"actions": range(10**12)}, "limit"),
    "too few codes": ({"action_codes": ["0"]}, "one word for each"),
    "codes for an open alphabet": ({"response_codes": ["0", "1"]}, "one word for each"),
    "codes that clash": ({"action_codes": ["0", "01"]}, '"0" is a prefix of "01"'),
    "policy": ({"policy": "greedy"}, "greedy.*curious"),
    "preset": ({"preset": 1}, "preset.*paper"),
    "negative depth": ({"depth": -1}, "depth"),
    "great depth": ({"depth": 257}, "depth.*256"),
    "fractional depth": ({"depth": 1.5}, "depth"),
    "memory in megabytes": ({"memory": 256}, "memory.*bytes"),
    "seed": ({"seed": "0"}, "seed"),
    "great seed": ({"seed": 2**64}, "seed"),
    "threshold with no use": ({"threshold": 2}, "paper"),
    "threshold": ({"threshold": float("nan"), "preset": "paper"}, "threshold"),
}

BAD_CALLS = {
    "unknown action": (lambda it: it.observe("up", "dark"), "Unknown action 'up'.*'left', 'right'"),
    "unknown response": (lambda it: it.observe("left", "dim"), "Unknown response 'dim'.*'dark', 'light'"),
    "unknown first response": (lambda it: it.start("dim"), "Unknown response 'dim'"),
    "unknown action in a mask": (lambda it: it.act(["left", "up"]), "Unknown action 'up'"),
    "reset as a step": (lambda it: it.observe(RESET, "dark"), "call start"),
    "empty mask": (lambda it: it.act([]), "empty"),
    "mask that is no list": (lambda it: it.act(3), "list"),
    "last of many": (lambda it: it.observe_many(["left"] * 3, ["dark", "dark", "dim"]), "'dim'"),
    "uneven lengths": (lambda it: it.observe_many(["left"] * 3, ["dark"] * 2), "3 actions and 2 responses"),
    "actions left out": (lambda it: it.observe_many(None, ["dark"]), "single action"),
    "index too high": (lambda it: it.observe_coded(["left"], [0, 1], ["dark"], [0, 0]), "index 1"),
    "index too low": (lambda it: it.observe_coded(["left"], [0, -4], ["dark"], [0, 0]), "index -4"),
    "step with no response": (lambda it: it.observe_coded(["left"], [0], ["dark"], [-1]), "index -1"),
    "fractional index": (lambda it: it.observe_coded(["left"], [0.0], ["dark"], [0]), "integers"),
    "table of indexes": (lambda it: it.observe_coded(["left"], [[0]], ["dark"], [[0]]), "one-dimensional"),
    "bad row in a new history": (lambda it: it.observe_coded(["up"], [0], ["dark"], [0], 9), "'up'"),
    "history too high": (lambda it: it.history(MAX_HISTORIES), "1,023"),
    "history too low": (lambda it: it.history(-1), "1,023"),
    "adapting to a duplicate": (lambda it: it.adapt(["up", "up"], resettable=True), "duplicate"),
    "adapting to no responses": (lambda it: it.adapt(["up"], [], resettable=True), "empty"),
    "adapting to another preset": (lambda it: it.adapt(["up"], resettable=True, policy="quick"), "paper"),
    "predicting an unknown action": (lambda it: it.model().predict([], "up"), "Unknown action 'up'"),
    "unknown response in a history": (lambda it: it.model().predict([("left", "dim")], "left"), "'dim'"),
    "history of no pairs": (lambda it: it.model().predict(["left", "dark"], "left"), "pairs"),
}

CALLS_THAT_BRING_LABELS = {
    "one step": lambda it: it.observe("new", float("nan")),
    "many steps": lambda it: it.observe_many(["new", {}], ["fresh", "fresher"]),
    "uneven lengths": lambda it: it.observe_many(np.arange(3), np.arange(4)),
    "coded steps": lambda it: it.observe_coded(["new"], [0, 1], ["fresh"], [0, 0]),
    "bad history": lambda it: it.observe_coded(["new"], [0], ["fresh"], [0], -1),
}


@pytest.mark.parametrize("case", BAD_SETTINGS)
def test_a_bad_setting_is_refused_with_its_cause(case):
    settings, cause = BAD_SETTINGS[case]
    with pytest.raises(InputError, match=cause):
        Learner(**{"actions": ["a", "b"], **settings})


@pytest.mark.parametrize("case", BAD_CALLS)
def test_a_bad_call_is_refused_with_its_cause_and_changes_nothing(case, explored):
    learner, _ = explored("fading light", 60)
    before = learner.to_bytes()
    call, cause = BAD_CALLS[case]
    with pytest.raises(InputError, match=cause):
        call(learner)
    assert learner.to_bytes() == before


@pytest.mark.parametrize("case", CALLS_THAT_BRING_LABELS)
def test_a_failed_call_leaves_no_label_in_an_open_alphabet(case):
    learner, untouched = Learner(None), Learner(None)
    with pytest.raises(InputError):
        CALLS_THAT_BRING_LABELS[case](learner)
    for each in learner, untouched:
        each.observe_many(["other", "new"], ["other", "fresh"])
    assert learner.to_bytes() == untouched.to_bytes()


def test_a_learner_that_knows_no_action_cannot_act():
    with pytest.raises(InputError, match="no action"):
        Learner(None).act()


def test_an_open_alphabet_has_a_stated_limit_and_advises_binning():
    learner = Learner("a")
    before = learner.to_bytes()
    with pytest.raises(InputError, match=f"{MAX_RESPONSES:,}.*binning"):
        learner.observe_many(None, range(MAX_RESPONSES + 1))
    assert learner.to_bytes() == before


def test_an_open_alphabet_takes_well_over_ten_thousand_responses():
    learner = Learner("ab")
    for reading in range(20_000):
        learner.observe(learner.act(), reading / 7)
    prediction = Learner.from_bytes(learner.to_bytes()).model().predict([], "a")
    assert len(prediction) == 20_001
    assert sum(prediction.values()) == pytest.approx(1)


def test_the_most_actions_and_the_last_history_are_usable():
    learner = Learner(range(MAX_ACTIONS))
    last = learner.history(MAX_HISTORIES - 1)
    last.observe(MAX_ACTIONS - 1, "x")
    last.observe(last.act(), "y")
    contexts = Learner.from_bytes(learner.to_bytes()).model().contexts()
    assert MAX_ACTIONS - 1 in {context.action for context in contexts}


def test_an_error_shows_a_long_label_briefly_and_as_text():
    with pytest.raises(InputError) as refusal:
        Learner("ab").observe("\x1b[2J" + "x" * 10_000, 0)
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < 300


@pytest.mark.parametrize("flags", [[False, False, True], np.array([0, 0, 1], np.int8), np.array([False, True])])
def test_a_mask_of_flags_is_not_taken_for_the_actions_zero_and_one(flags):
    with pytest.raises(InputError, match="flatnonzero"):
        Learner(range(len(flags))).act(flags)


@pytest.mark.parametrize("actions", [[0, 1], [False, True]])
def test_zero_and_one_may_both_be_allowed(actions):
    learner = Learner(actions, policy="random")
    assert {learner.act(actions) for _ in range(50)} == set(actions)
