"""Files of format 1, written by version 0.1.0, beside what that version predicted from them."""

import json
from pathlib import Path

import pytest

from histree.engine.learner import Learner

FOLDER = Path(__file__).with_name("format1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def opened(name):
    return Learner.from_bytes((FOLDER / f"{name}.histree").read_bytes())


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_file_predicts_as_it_did(name, saved_again):
    learner, expected = opened(name), EXPECTED[name]
    model = (Learner.from_bytes(learner.to_bytes()) if saved_again else learner).model()
    assert [model.steps, model.resets, model.bits_per_step] == expected["totals"]
    for history, action, law in expected["questions"]:
        prediction = model.predict(history, action)
        assert [prediction[response] for response in model.responses] == pytest.approx(law, abs=1e-12)


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_file_has_its_machine_or_that_of_its_contexts(name):
    machine, states = opened(name).model().machine(), EXPECTED[name]["states"]
    assert machine.of_contexts if states is None else machine.states == states


@pytest.mark.parametrize("name", EXPECTED)
def test_an_old_file_goes_on_learning(name, run_in):
    learner, run = opened(name), run_in(EXPECTED[name]["world"], seed=1)
    before = run.world.error(learner.model())
    run.restart(learner)
    run.go(learner, 5000)
    assert learner.steps == EXPECTED[name]["totals"][0] + 5000
    assert run.world.error(learner.model()) < max(before, 0.02)
