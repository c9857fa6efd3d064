import math
import random
from collections import defaultdict

import numpy as np
import pytest

from histree.engine.learner import Learner
from histree.engine.words.labels import NOTHING, RESET, UNSEEN

CASES = [
    ("blinking light", {}),
    ("blinking light", {"response_codes": ["0", "111"]}),
    ("noise", {"responses": None}),
    ("noise", {"memory": 2**16}),
    ("episodes", {"responses": None}),
    ("lock", {"resettable": True}),
    ("counter", {}),
    ("protocol", {"responses": None, "resettable": True}),
    ("blinking light", {"preset": "paper"}),
]


def holds_steps(fields):
    return isinstance(fields, dict) and (
        any(walk["held"] for walk in fields.get("walks", ())) or any(map(holds_steps, fields.values()))
    )


@pytest.mark.parametrize(("name", "options"), CASES)
def test_the_surprise_of_a_step_is_what_the_model_predicted_just_before(name, options, explored, saved_fields):
    """Except while the learner holds steps back to see where a new edge leads. A model has counted those."""
    learner, run = explored(name, 0, **options)
    differences = []
    for _ in range(250):
        model, is_holding = learner.model(), holds_steps(saved_fields(learner))
        (surprise,) = run.go(learner, 1)
        *history, (action, response) = run.events
        prediction = model.predict(history, action)
        expected = -math.log2(prediction[response if response in prediction else UNSEEN])
        differences += [] if is_holding else [abs(surprise - expected)]
    assert len(differences) > 200
    # After a garbled answer's new edge the learner doubts its state for some steps, where a model knows the edge.
    assert sum(difference > 1e-6 for difference in differences) <= (10 if name == "protocol" else 0)


@pytest.mark.parametrize("name", ["noise", "blinking light"])
def test_the_surprise_is_still_the_prediction_in_a_long_run(name, explored):
    learner, run = explored(name, 40_000, policy="random")
    for _ in range(30):
        model = learner.model()
        (surprise,) = run.go(learner, 1)
        *history, (action, response) = run.events[-100:]
        assert surprise == pytest.approx(-math.log2(model.predict(history, action)[response]), abs=1e-6)


@pytest.mark.parametrize(("name", "options"), CASES)
@pytest.mark.parametrize("steps", [0, 1, 1500])
def test_predictions_sum_to_one_and_none_is_zero_after_any_history(name, options, steps, explored):
    learner, run = explored(name, steps, **options)
    model, world, chance = learner.model(), run.world, run.chance
    outcomes = {*model.responses, UNSEEN} if model.open_responses else set(model.responses)
    for length in range(20):
        impossible = [(chance.choice([*world.actions, RESET]), chance.choice(world.responses)) for _ in range(length)]
        for history in impossible, run.events[length : 2 * length], [(RESET, NOTHING), *impossible]:
            prediction = model.predict(history, chance.choice(world.actions))
            assert set(prediction) == outcomes
            assert min(prediction.values()) > 0
            assert sum(prediction.values()) == pytest.approx(1, abs=1e-9)


def test_a_response_that_never_came_stays_possible():
    learner = Learner("a", ["always", "never"])
    learner.observe_many(None, ["always"] * 50_000)
    assert 10 < learner.observe("a", "never") < 64


@pytest.mark.parametrize("responses", [["same"], None])
def test_a_surprise_is_never_negative(responses, explored):
    learner, run = explored("constant", 0, responses=responses)
    assert min(run.go(learner, 3000)) >= 0


@pytest.mark.parametrize("name", ["fading light", "protocol", "masks", "noise"])
def test_responses_come_about_as_often_as_they_were_predicted(name, explored):
    learner, run = explored(name, 12_000)
    cursor = learner.model().cursor()
    cursor.follow(run.events)
    bands = defaultdict(list)
    for _ in range(4000):
        action = run.chance.choice(run.world.allowed(run.state))
        response = run.respond(action)
        for outcome, probability in cursor.predict(action).items():
            bands[int(probability * 10)].append((probability, outcome == response))
        cursor.advance(action, response)
    misplaced = sum(abs(sum(probability - came for probability, came in band)) for band in bands.values())
    assert misplaced / 4000 < 0.05


def test_the_chance_of_a_new_response_follows_how_often_one_came():
    settled, restless = Learner("a"), Learner("a")
    settled.observe_many(None, [0, 1] * 500)
    restless.observe_many(None, range(1000))
    assert settled.model().predict([("a", 1)], "a")[UNSEEN] < 0.01
    assert restless.model().predict([("a", 999)], "a")[UNSEEN] > 0.1


def test_a_cursor_scores_each_step_as_predict_would(explored):
    learner, run = explored("counter", 1500, resettable=True)
    model, events = learner.model(), run.events[:150]
    cursor = model.cursor()
    for index, (action, response) in enumerate(events):
        if action is RESET:
            cursor.start(response)
        else:
            expected = -math.log2(model.predict(events[:index], action)[response])
            assert cursor.advance(action, response) == pytest.approx(expected)


def test_a_cursor_forgets_its_past_at_a_gap(explored):
    learner, run = explored("counter", 1500)
    model = learner.model()
    cursor = model.cursor()
    cursor.follow(run.events)
    cursor.skip()
    assert cursor.predict("count") == model.predict([], "count") != model.predict(run.events, "count")


@pytest.mark.parametrize("options", [{}, {"responses": None}, {"preset": "paper"}])
def test_a_cursor_passes_over_labels_that_the_model_never_met(options, explored):
    cursor = explored("counter", 1500, **options)[0].model().cursor()
    cursor.start("strange")
    for event in ("strange", "quiet"), ("count", "strange"), ("strange", "strange"), ("count", "ring"):
        assert 0 < cursor.advance(*event) < math.inf
        assert sum(cursor.predict("count").values()) == pytest.approx(1)


def test_a_cursor_scores_coded_steps_as_it_does_single_ones(explored):
    model = explored("counter", 1500)[0].model()
    actions, responses = ["count", "idle", "strange"], ["quiet", "ring", "strange"]
    rows = [(-1, -1), (0, 0), (1, 0), (0, 0), (0, 1), (-2, 0), (0, 2), (2, 0), (-1, 1), (0, 0)]
    cursor, expected = model.cursor(), []
    for action, response in rows:
        if action == -1:
            cursor.start(NOTHING if response < 0 else responses[response])
        elif action == -2:
            cursor.skip()
        expected.append(cursor.advance(actions[action], responses[response]) if action >= 0 else 0)
    action_indexes, response_indexes = np.array(rows).T
    assert model.cursor().advance_coded(actions, action_indexes, responses, response_indexes).tolist() == expected


def test_samples_are_known_responses_in_the_predicted_proportions():
    learner = Learner("a")
    learner.observe_many(None, "xxxyxz")
    cursor = learner.model().cursor()
    prediction, samples = cursor.predict("a"), [cursor.sample("a", point / 1000) for point in range(1001)]
    assert set(samples) == set("xyz")
    for response in "xyz":
        share = prediction[response] / (1 - prediction[UNSEEN])
        assert samples.count(response) / 1001 == pytest.approx(share, abs=0.002)


def test_a_late_spell_of_noise_does_not_drown_what_was_counted():
    chance = random.Random(0)
    song = [0, 1, 0, 2] * 250 + chance.choices(range(3), k=60)
    learner = Learner([None], range(3))
    learner.observe_many(None, song)
    cursor = learner.model().cursor()
    assert sum(cursor.advance(None, note) for note in song[:1000]) / 1000 < 0.15
