import random
from pathlib import Path

import pytest

import histree
from histree.cli.main import run
from histree.comparing.series import Series
from tests.worlds import Fork


class Stuck:
    def act(self, allowed):
        return allowed[0]


class Wanderer:
    def __init__(self, actions, seed):
        self._random = random.Random(seed)

    def act(self, allowed):
        return self._random.choice(allowed)


def test_a_policy_of_ones_own_chooses_the_steps_in_any_process():
    policies = {"stuck": Stuck, "wanderer": Wanderer, "lambda": lambda a, s: Wanderer(a, s), "curious": "curious"}
    rows = {row["policy"]: row for row in histree.compare("maze", policies, 2, steps=1500, workers=2).summary()}
    assert rows["stuck"]["mean"] > 1 > 0.2 > rows["wanderer"]["mean"] == rows["lambda"]["mean"]
    assert rows["curious"]["learned"] == 2
    assert rows["curious"]["untrained"] > 2


def test_a_policy_hears_starts_masks_and_steps_and_can_ask_the_learner():
    heard = []

    class Listener:
        def __init__(self, learner):
            self._learner = learner

        def start(self, first):
            heard.append(first)

        def act(self, allowed):
            return max(allowed, key=self._learner.information)

        def observe(self, action, response):
            heard.append(response)

    histree.compare(Fork, Listener, 1, steps=200)
    assert set(heard) == {"go left", "go right", "hall", "fork", "win", "lose"}


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (lambda: lambda allowed: "up", "not one of"),
        (lambda: lambda allowed: 1 / 0, "ZeroDivisionError"),
        (lambda: lambda allowed: histree.RESET, "only resets"),
        (lambda: 3, "method act"),
        (lambda a, b, c, d: None, "needs `d`"),
        (Stuck(), "its class"),
        ("curios", "no policy"),
    ],
)
def test_a_faulty_policy_is_named(policy, words):
    with pytest.raises(histree.HistreeError, match=words):
        histree.compare("login", {"mine": policy}, 1, steps=20)


def test_the_command_line_takes_a_policy_and_runs_it_again_once_it_changes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = ["compare", "maze", "--policy", "first_policy:make", "--seeds", "1", "--steps", "20", "--out", "o"]
    for text, is_reused in ("", False), ("", True), ("# changed", False):
        Path("first_policy.py").write_text(f"def make(): return min\n{text}")
        assert run(command) == 0
        assert ("were taken from" in capsys.readouterr().err) == is_reused


def test_a_world_that_an_untrained_model_passes_is_not_called_learned():
    comparison = histree.compare("noise", "random", 1, steps=500)
    [row] = comparison.summary()
    assert (row["learned"], row["steps_to_learn"], row["untrained"]) == (None, None, pytest.approx(0))
    assert "untrained model is that close to noise" in str(comparison)


def test_a_score_that_rises_past_the_target_again_does_not_count():
    series = Series("w", "p", "missing information", [10, 20, 30], {0: [1, 0, 0.2], 1: [0, 0.2, 0], 2: [0, 0, 0]})
    assert series.steps_to(0.1) == [float("inf"), 25, 10]
