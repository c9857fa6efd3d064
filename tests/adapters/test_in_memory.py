import enum
import os
import signal
import time
from pathlib import Path

import numpy
import pytest

import histree


class Echo:
    """Answers with the action, until `then` takes over on step 11."""

    actions = responses = (0, 1)

    def __init__(self, then=None):
        self.then, self.steps, self.closed = then, 0, 0

    def step(self, action):
        if self.steps == 10 and self.then:
            action = self.then()
        self.steps += 1
        return action

    def close(self):
        self.closed += 1


def test_explore_takes_the_steps_learns_and_closes():
    echo = Echo()
    model = histree.explore(echo, steps=100)
    assert (model.steps, echo.steps, echo.closed) == (100, 100, 1)
    assert model.predict([], 1)[1] > 0.9


def test_masks_episodes_and_seeds_reach_the_environment():
    class Move(enum.IntEnum):
        UP, DOWN = 0, 1

    class Ladder:
        actions, seeds = Move, []

        def reset(self, seed):
            self.seeds.append(seed)
            self.rung = 0
            return histree.Step("floor", allowed=[Move.UP])

        def step(self, move):
            assert self.rung < 3
            assert move is Move.UP or (self.rung > 0 and move is Move.DOWN)
            self.rung += 1 if move is Move.UP else -1
            return histree.Step(numpy.array([self.rung]), self.rung == 3, None if self.rung else numpy.array([0]))

    model = histree.explore(Ladder(), steps=200, seed=9)
    assert Ladder.seeds == [9] + [None] * (model.resets - 1)
    assert set(model.responses) == {"floor", (0,), (1,), (2,), (3,)}


@pytest.mark.parametrize(
    ("then", "words"),
    [
        (lambda: 1 / 0, r"step\(\d\) raised ZeroDivisionError.*test_in_memory.py"),
        (lambda: exit(3), "raised SystemExit: 3"),
        (lambda: 7, "7"),
        (lambda: {}, "cannot be a label"),
        (lambda: time.sleep(60), "timed out"),
    ],
)
def test_a_failing_environment_loses_no_step(tmp_path, then, words):
    echo = Echo(then)
    with pytest.raises(histree.EnvironmentFailure, match=words) as caught:
        histree.explore(echo, out=tmp_path / "m", timeout=0.5)
    assert histree.load(tmp_path / "m").steps == caught.value.learner.steps == 10
    assert echo.closed == 1


@pytest.mark.parametrize(("then_sleep", "steps"), [(0, 11), (60, 10)])
def test_ctrl_c_lets_a_step_finish_but_not_hang(tmp_path, then_sleep, steps):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        histree.explore(
            Echo(lambda: signal.raise_signal(signal.SIGINT) or time.sleep(then_sleep) or 0), out=tmp_path / "m"
        )
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert histree.load(tmp_path / "m").steps == steps


def test_a_model_is_never_overwritten_unasked(shell):
    def steps(*options):
        return shell.histree("explore", "maze", "--steps", 20, "--out", "m", "--json", *options).json()["steps"]

    assert steps() == 20
    before = Path("m").read_bytes()
    for arguments in ["maze"], ["py:examples.door:Door", "--resume"], ["maze", "--resume", "--log", "m"]:
        assert shell.histree("explore", *arguments, "--out", "m").status == 2
    assert Path("m").read_bytes() == before
    assert [steps("--resume"), steps("--resume", "--policy", "random"), steps("--force")] == [40, 60, 20]


def test_a_file_that_appears_during_the_run_is_not_overwritten(tmp_path):
    with pytest.raises(histree.HistreeError, match="Something else has made"):
        histree.explore(Echo(lambda: (tmp_path / "m").write_text("x")), steps=20, out=tmp_path / "m")
    assert (tmp_path / "m").read_text() == "x"


def test_saving_keeps_a_link_and_the_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    histree.save(histree.Learner(["a"]), link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert histree.load(real).actions == ("a",)


def test_a_fitted_csv_goes_on_live_with_an_environment_of_integers(shell):
    Path("log.csv").write_text("action,response\n" + "0,0\n1,1\n1,1\n" * 100)
    assert shell.histree("fit", "log.csv", "--out", "m").status == 0
    bits = histree.load("m").bits
    model = histree.explore(Echo(), steps=4, out="m", resume=True)
    assert (model.steps, len(model.actions), len(model.responses)) == (304, 2, 2)
    assert histree.load("m").bits - bits < 1


def test_what_the_environment_prints_stays_out_of_the_result(shell):
    Path("chatty.py").write_text("import os\nclass E:\n actions = [0]\n def step(s, a): print('p'); os.write(1, b'w')")
    result = shell.histree("explore", "py:chatty:E", "--steps", 1, "--json")
    assert result.json()["steps"] == 1
    assert result.err == "p\nw"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name one environment"),
        (["python", "sim.py"], "after --"),
        (["maze", "--", "cat"], "Name one environment"),
        (["--", "./absent"], "Cannot run ./absent"),
        (["maze", "--resume"], "--out"),
        (["maze", "--resume", "--out", "m"], "no m to resume"),
        (["maze", "--out", "absent/m"], "no folder"),
        (["maze", "--timeout", "nan"], "timeout"),
        (["maze", "--workers", "0"], "workers"),
        (["--depth", "-1", "--", "cat"], "depth"),
        (["--lines", "--", "cat"], "--actions"),
        (["--lines", "--actions", "a,a", "--", "cat"], "duplicate"),
        (["--actions", "a", "--", "cat"], "--lines"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_done(shell, arguments, words):
    result = shell.histree("explore", *arguments)
    assert (result.status, result.out, os.listdir()) == (2, "", [])
    assert words in result.err


class Counter:
    actions = ("next",)

    def __init__(self, size):
        self.responses, self.count = range(size), 0

    def step(self, action):
        self.count += 1
        return self.count % len(self.responses)


@pytest.mark.parametrize(("size", "cause"), [(4, "cannot give 6 of them"), (12, r"has \[10, 11\]")])
def test_another_world_that_numbers_its_responses_alike_is_not_resumed_on(tmp_path, size, cause):
    histree.explore(Counter(10), 50, out=tmp_path / "m")
    with pytest.raises(histree.InputError, match=cause):
        histree.explore(Counter(size), 50, out=tmp_path / "m", resume=True)
    assert histree.explore(Counter(10), 50, out=tmp_path / "m", resume=True).steps == 100
