import csv
import json
import os
import random
import sys
from pathlib import Path

import numpy as np
import pytest

import histree
from histree.cli.main import run
from histree.comparing import Probes

COIN = """
import random
class Coin:
    actions = ["toss"]
    def step(self, action):
        print("tossing")
        return random.random() < {bias}
coin = Coin()
"""


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    sys.modules.pop("coins", None)


def test_a_run_is_what_explore_gives_for_that_seed():
    (series,) = histree.compare("maze", "curious", [7], steps=300).series
    probes = Probes(histree.world("maze").known_table())
    assert series.scores[7][-1] == probes.score(histree.explore("maze", 300, seed=7))
    assert series.scores[7][-1] < series.scores[7][0]
    assert not os.listdir()


def test_curiosity_learns_the_ladder_and_chance_does_not():
    curious, chance = histree.compare("ladder", seeds=2, steps=2000, workers=1).summary()
    assert (curious["learned"], chance["learned"], chance["steps_to_learn"]) == (2, 0, None)


def test_an_unknown_world_is_scored_near_its_entropy_and_its_prints_do_no_harm(capsys):
    Path("coins.py").write_text(COIN.format(bias=0.11))
    assert (
        run(["compare", "py:coins:Coin", "--policy=random", "--seeds=2", "--steps=500", "--workers=1", "--json"]) == 0
    )
    (row,) = json.loads(capsys.readouterr().out)["results"]
    assert (row["measure"], row["learned"], row["mean"]) == ("test loss", None, pytest.approx(0.5, abs=0.05))


def test_results_do_not_depend_on_the_number_of_workers():
    Path("coins.py").write_text(COIN.format(bias=0.3))
    before = random.getstate()
    one, two = (histree.compare(["login", "py:coins:Coin"], seeds=2, steps=40, workers=n) for n in (1, 2))
    assert one == two
    assert random.getstate() == before


def test_an_interrupted_sweep_does_only_the_rest():
    def interrupt(done):
        if done == 3:
            raise KeyboardInterrupt

    settings = {"worlds": "maze", "seeds": 3, "steps": 50, "workers": 2}
    with pytest.raises(KeyboardInterrupt):
        histree.compare(**settings, out="results", progress=interrupt)
    told = []
    resumed = histree.compare(**settings, out="results", progress=told.append)
    assert (resumed.reused, told) == (3, [3, 4, 5, 6])
    assert resumed == histree.compare(**settings)


def test_a_changed_world_or_setting_is_run_again():
    def reused(**more):
        settings = {"steps": 20, "workers": 1, "out": "results"} | more
        sys.modules.pop("coins", None)
        return histree.compare(["m.dot", "py:coins:Coin"], "random", 1, **settings).reused

    Path("m.dot").write_text('digraph { __start0 -> a; a -> a [label="i/x"] }')
    Path("coins.py").write_text(COIN.format(bias=0.3))
    assert [reused(), reused(), reused(force=True), reused(depth=2), reused(steps=21)] == [0, 2, 0, 0, 0]
    Path("m.dot").write_text('digraph { __start0 -> a; a -> a [label="i/y"] }')
    Path("coins.py").write_text(COIN.format(bias=0.4))
    assert reused() == 0


def test_the_command_prints_a_table_and_writes_files_that_agree(capsys):
    assert run(["compare", "flicker", "--seeds=2", "--steps=100", "--workers=1"]) == 0
    (folder,) = Path().glob("compare-*")
    summary, points = (
        list(csv.DictReader((folder / name).read_text().splitlines())) for name in ("summary.csv", "curves.csv")
    )
    finals = [float(row["bits"]) for row in points if (row["policy"], row["steps"]) == ("curious", "100")]
    assert float(summary[0]["mean"]) == pytest.approx(sum(finals) / 2)
    assert f"{sum(finals) / 2:.4f}" in capsys.readouterr().out
    assert "<svg" in (folder / "curves.html").read_text()


def test_a_strangers_file_is_not_overwritten():
    Path("summary.csv").write_text("mine")
    assert run(["compare", "maze", "--out", "."]) == 2
    assert Path("summary.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("failure", "message"),
    [("1 / 0", "seed .*ZeroDivisionError"), ("__import__('os')._exit(3)", "worker process died")],
)
def test_a_world_that_fails_in_a_worker_is_reported(failure, message):
    in_worker = f"0.5 if __import__('os').getpid() == {os.getpid()} else {failure}"
    Path("coins.py").write_text(COIN.format(bias=f"({in_worker})"))
    with pytest.raises(histree.EnvironmentFailure, match=message):
        histree.compare("py:coins:Coin", seeds=2, steps=10, workers=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"worlds": []}, "needs a world"),
        ({"policies": "greedy"}, "greedy"),
        ({"steps": 0}, "above 0"),
        ({"policy": "random"}, "`policies`"),
        ({"worlds": histree.world("maze")}, "its own copy"),
        ({"worlds": "py:coins:coin"}, "Name its class"),
        ({"worlds": lambda: histree.world("py:coins:Coin"), "workers": 2}, "workers=1"),
    ],
)
def test_a_sweep_that_cannot_run_is_refused(settings, message):
    Path("coins.py").write_text(COIN.format(bias=0.5))
    with pytest.raises(histree.InputError, match=message):
        histree.compare(**{"worlds": "maze"} | settings)


def test_having_met_few_responses_does_not_beat_the_entropy():
    class Die:
        actions = ("roll",)

        def step(self, action):
            return random.randrange(256)

    (series,) = histree.compare(Die, "random", 1, steps=100).series
    assert min(series.scores[0]) > 7.9


@pytest.mark.parametrize(
    ("hangs_with", "named"), [("seed > 1", "while its test set was recorded"), ("seed == 1", "seed 1")]
)
def test_a_world_that_hangs_ends_the_sweep_and_is_named(hangs_with, named, capsys):
    Path("coins.py").write_text(
        "import time\n"
        "class Coin:\n"
        "    actions = [0]\n"
        "    def reset(self, seed):\n"
        f"        time.sleep(600 if seed is not None and {hangs_with} else 0)\n"
        "    def step(self, action):\n"
        "        return 0\n"
    )
    assert run(["compare", "py:coins:Coin", "--seeds=2", "--steps=20", "--workers=2", "--timeout=0.3"]) == 1
    assert f"{named}: The environment timed out" in capsys.readouterr().err


def test_numbers_from_numpy_give_what_plain_ones_do():
    plain = histree.compare("maze", "random", 2, steps=20, workers=1)
    for seeds in np.int64(2), np.arange(2):
        assert histree.compare("maze", "random", seeds, steps=np.int64(20), workers=1) == plain
