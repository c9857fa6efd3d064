import pytest

import histree
from tests.needs import need
from tests.worlds import Fork


@pytest.fixture
def check(tmp_path):
    need(module="stormpy")
    import stormpy

    def value(model, formula):
        (tmp_path / "model.prism").write_text(histree.render(model, "prism"))
        program = stormpy.parse_prism_program(str(tmp_path / "model.prism"))
        properties = stormpy.parse_properties(formula, program)
        built = stormpy.build_model(program, properties)
        return stormpy.model_checking(built, properties[0])[built.initial_states[0]]

    return value


def test_storm_finds_the_known_chance_of_a_timeout(check):
    model = histree.explore("login", 20_000)
    assert check(model, 'Pmax=? [F<=5 "timeout"]') == pytest.approx(1 - 0.9**2, abs=0.02)
    assert check(model, 'Pmax=? [!"ok" U "data"]') == 0
    assert check(model, 'R{"steps"}min=? [F "data"]') == pytest.approx(4 / 0.9, abs=0.1)


def test_starts_masks_and_ends_are_kept(check):
    model = histree.explore(Fork(), 3000)
    assert check(model, 'Pmax=? [X "go_left"]') == pytest.approx(2 / 3, abs=0.07)
    assert (check(model, 'Pmax=? [F<=3 "ended"]'), check(model, 'Pmax=? [F<=4 "win"]')) == (0, pytest.approx(1))


def test_any_label_becomes_a_name_of_its_own(check):
    labels = ["init", "a b", "a_b", 'x";\nendmodule', 250, "250", "é", "", None, (1, -1), "s", "min", "_"]
    learner = histree.Learner(labels)
    learner.observe_many(labels * 5, labels * 5)
    assert check(learner, 'Pmax=? [F "r_250"]') == 1
    assert histree.render(learner, "prism").count("\nlabel") == len(labels) + 2
    assert check(histree.Learner(["a"]), 'Pmax=? [F "untried"]') == 1
