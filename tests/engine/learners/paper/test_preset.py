import json
import math
import random

import msgpack
import pytest

from benchmarks.papers import SMALL_WORLDS, worst_error
from histree import NOTHING, RESET, UNSEEN, Learner, ModelFileError, paper
from histree.cli.main import run
from histree.engine.options import POLICIES
from histree.engine.saving.envelope import seal


def wander(learner, rng, steps):
    """Three histories with masks, resets, gaps, steps chosen by someone else, and ever more responses."""
    transcript = []
    for _ in range(steps):
        history = learner.history(rng.randrange(3))
        allowed = rng.sample("abc", rng.randint(1, 3))
        action = history.act(allowed) if rng.random() < 0.9 else allowed[0]
        if action is RESET:
            history.start(rng.choice([NOTHING, 0, "first"]))
        elif rng.random() < 0.01:
            history.skip()
        else:
            assert action in allowed
            response = rng.randrange(40) if rng.random() < 0.01 else int(rng.random() < 0.3 * "abc".index(action))
            transcript.append(history.observe(action, response))
        transcript.append(action)
    return transcript


@pytest.mark.parametrize("memory", [2**16, 2**28])
@pytest.mark.parametrize("policy", POLICIES)
def test_a_restored_learner_goes_on_exactly_and_taking_a_model_changes_nothing(policy, memory):
    options = {"preset": "paper", "policy": policy, "memory": memory, "threshold": 0.5, "resettable": True}
    learner, twin, taken = Learner("abc", **options), Learner("abc", **options), []
    for seed in range(12):
        transcript = wander(learner, random.Random(seed), 170)
        assert wander(twin, random.Random(seed), 170) == transcript
        taken += transcript
        twin.model()
        twin = Learner.from_bytes(twin.to_bytes())
    assert twin.to_bytes() == learner.to_bytes()
    assert RESET in taken or policy == "curious"  # which resets only where that pays
    assert (learner._core.mixture.modellers[0].observed.prunings > 0) == (memory == 2**16)


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("world", SMALL_WORLDS)
def test_each_policy_recovers_the_two_small_worlds(world, policy):
    assert worst_error(world, policy, 0) <= 0.03


def test_at_the_memory_bound_the_totals_hold_and_learning_goes_on(random_events, feed):
    learner = Learner("ab", (0, 1), preset="paper", memory=2**17, threshold=1)
    modeller = learner._core.mixture.modellers[0]
    events = random_events(4, 6000)
    for start in range(0, len(events), 500):
        model = feed(learner, events[start : start + 500]).model()
        observed, expected = paper.observed(model), paper.expected(model)
        assert modeller.bytes_used() <= 2**17 // 8
        assert paper.lengths(model) == pytest.approx((expected.description_length(), observed.data_length(expected)))
    assert modeller.observed.prunings > 5
    assert sum(sum(counts.values()) for counts in observed.residuals().values()) == len(events)
    unbounded = feed(Learner("ab", (0, 1), preset="paper", threshold=1), events)
    assert learner.bits_per_step < unbounded.bits_per_step + 0.02


def test_the_surprise_is_what_the_model_predicted_and_nothing_is_impossible(random_events):
    learner, past = Learner("abc", preset="paper", threshold=1), []
    for action, response in random_events(1, 200, "abc", (0, 1, 2)):
        law = learner.model().predict(past, action)
        assert sum(law.values()) == pytest.approx(1)
        assert min(law.values()) > 0
        assert learner.observe(action, response) == pytest.approx(-math.log2(law.get(response, law[UNSEEN])))
        past.append((action, response))


def test_an_untried_action_is_predicted_from_the_sum_of_the_others_weights():
    learner = Learner("abc", (0, 1), preset="paper", depth=0)
    learner.observe_many("a" * 100 + "b" * 5, [0] * 90 + [1] * 15)
    model = learner.model()
    assert paper.expected(model).predict([], "c") == {0: 9 / 11, 1: 2 / 11}
    assert model.predict([], "c") == pytest.approx({0: 9.5 / 12, 1: 2.5 / 12})


def test_the_first_response_of_an_episode_is_a_context():
    learner = Learner("a", (0, 1), preset="paper")
    for episode in range(200):
        learner.start(episode % 2)
        learner.observe("a", episode % 2)
    model = learner.model()
    assert all(model.predict([(RESET, first)], "a")[first] > 0.85 for first in (0, 1))
    assert sum(sum(context.counts.values()) for context in model.contexts()) == 200


def test_a_fitted_model_goes_on_under_a_policy_of_the_papers_with_more_actions(random_events, feed):
    learner = feed(Learner(None, preset="paper"), random_events(0, 500))
    learner.adapt("abc", (0, 1, 2), resettable=False, policy="counterfactual")
    assert learner.act() == "c"
    learner.observe("c", 2)
    model = learner.model()
    assert paper.lengths(model).model == paper.expected(model).description_length()
    assert {learner.act() for _ in range(200)} == set("abc")


def test_a_changed_file_is_refused_or_works():
    learner = Learner("abc", policy="counterfactual", threshold=0.3, resettable=True)
    wander(learner, random.Random(0), 150)
    rng, refused = random.Random(0), 0
    for _ in range(400):
        fields = msgpack.unpackb(msgpack.unpackb(learner.to_bytes())[3])
        part, key = rng.choice([(fields["model"], "paper"), (fields["work"], "policy")])
        while isinstance(part[key], dict):
            part, key = part[key], rng.choice(list(part[key]))
        if isinstance(part[key], bytes) and part[key]:
            data, at = bytearray(part[key]), 8 * rng.randrange(len(part[key]) // 8)
            data[at + rng.choice((0, 0, 2, 5, 7))] ^= 1 << rng.randrange(8)
            part[key] = bytes(data) if rng.random() < 0.9 else bytes(data[:at])
        else:
            part[key] = rng.choice([-1, 0, 10**6, 0.5, None])
        try:
            changed = Learner.from_bytes(b"".join(seal(fields)))
        except ModelFileError:
            refused += 1
            continue
        wander(changed, rng, 10)
        assert sum(changed.model().predict([], "a").values()) == pytest.approx(1)
    assert refused > 50


@pytest.mark.parametrize("options", ["--preset paper --threshold 2", "--policy quick", "--policy counterfactual"])
def test_the_command_line_runs_the_papers(capsys, options):
    assert run(["explore", "toggle", "--steps", "1000", "--json", *options.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["steps"], result["options"]["preset"]) == (1000, "paper")
    assert result["contexts"] >= 4
