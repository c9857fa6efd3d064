import io
import json
import random
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import histree
from histree.cli.main import run

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data is absent")


def steps(count, seed=0):
    rng, state = random.Random(seed), 0
    for _ in range(count):
        action = rng.randrange(2)
        state = (state + action + (rng.random() < 0.1)) % 3
        yield action, state


def as_csv(pairs):
    return "action,response\n" + "".join(f"{action},{response}\n" for action, response in pairs)


@pytest.fixture
def fit_json(capsys):
    def fit(*arguments):
        assert run(["fit", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return fit


def test_fit_learns_what_a_learner_would_step_by_step(tmp_path):
    learner, content = histree.Learner(None, depth=3), "episode,action,response\n"
    for number, (action, response) in enumerate(steps(400)):
        if number % 50 == 0:
            learner.start()
        if number % 37 == 5:
            response = ""
            learner.skip()
        else:
            learner.observe(str(action), str(response))
        content += f"{number // 50},{action},{response}\n"
    (tmp_path / "log.csv").write_text(content)
    model = histree.fit(tmp_path / "log.csv", depth=3)
    assert (model.steps, model.resets) == (learner.steps, 8)
    assert model.bits_per_step == pytest.approx(learner.model().bits_per_step)
    assert model.contexts() == learner.model().contexts()


def test_every_way_in_gives_one_loss(tmp_path, fit_json, monkeypatch):
    pairs = list(steps(300))
    actions, responses = zip(*pairs, strict=True)
    (tmp_path / "log.jsonl").write_text("".join(json.dumps({"action": a, "response": r}) + "\n" for a, r in pairs))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(as_csv(pairs).encode())))
    losses = [
        fit_json()["bits_per_step"],
        histree.fit(io.StringIO(as_csv(pairs).replace("\n", "\r\n"))).bits_per_step,
        fit_json(tmp_path / "log.jsonl")["bits_per_step"],
        histree.fit(np.array(responses), actions=np.array(actions)).bits_per_step,
        histree.fit({"sent": actions, "got": responses}, action="sent", response="got").bits_per_step,
    ]
    assert losses == pytest.approx([histree.fit(responses=responses, actions=actions).bits_per_step] * 5)


def test_no_context_reaches_from_one_log_into_the_next(tmp_path, fit_json):
    first, second = list(steps(100)), list(steps(100, seed=1))
    for name, pairs in (("a", first), ("b", second), ("both", [*first, (0, ""), *second])):
        (tmp_path / f"{name}.csv").write_text(as_csv(pairs))
    expected = pytest.approx(fit_json(tmp_path / "both.csv")["bits_per_step"])
    assert fit_json(tmp_path / "a.csv", tmp_path / "b.csv")["bits_per_step"] == expected
    fit_json(tmp_path / "a.csv", "--out", tmp_path / "model")
    assert fit_json(tmp_path / "b.csv", "--out", tmp_path / "model", "--resume")["bits_per_step"] == expected


def test_text_and_the_integers_that_it_spells_go_into_one_model(tmp_path):
    class Counter3:
        actions, state = (0, 1), 0

        def step(self, action):
            self.state = (self.state + action) % 3
            return self.state

    (tmp_path / "log.csv").write_text(as_csv(steps(100)))
    histree.fit(tmp_path / "log.csv", out=tmp_path / "model")
    live = histree.explore(Counter3(), steps=50, learner=histree.load(tmp_path / "model"))
    assert (live.steps, len(live.actions), len(live.responses)) == (150, 2, 3)
    learner = histree.Learner([0, 1], [0, 1, 2])
    assert histree.fit(tmp_path / "log.csv", learner=learner).steps == 100


@pytest.mark.parametrize(
    ("last", "message"), [("0,1,2\n", "line 200002: the row has 3"), ("0,7\n", "line 200002: the response '7'")]
)
def test_a_bad_line_far_down_leaves_the_learner_unchanged(tmp_path, last, message):
    (tmp_path / "log.csv").write_text("action,response\n" + "0    ,    1\n" * 200_000 + last)
    learner = histree.Learner([0, 1], [0, 1, 2])
    before = learner.to_bytes()
    with pytest.raises(histree.InputError, match=message):
        histree.fit(tmp_path / "log.csv", learner=learner)
    assert learner.to_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "Cannot read absent.csv"),
        ("empty.csv", "has no steps"),
        ("log.csv --out empty.csv", "already exists"),
        ("log.csv --out log.csv --force", "is the log itself"),
        ("log.csv --resume", "needs --out"),
        ("log.csv --depth -1", "depth"),
        ("log.csv --encoding runes", "not an encoding"),
    ],
)
def test_bad_usage_is_one_message_and_harms_no_file(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    files = {"empty.csv": "", "log.csv": as_csv(steps(5))}
    for name, content in files.items():
        Path(name).write_text(content)
    assert run(["fit", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_ctrl_c_while_waiting_for_input_saves_what_was_learned(tmp_path):
    command = [sys.executable, "-m", "histree", "fit", "--depth", "1", "--out", tmp_path / "model"]
    with subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # The write returns only when fit has gone back for more, having learned the first block.
        process.stdin.write(b"response,note\n" + (b"a," + b"x" * 1000 + b"\n") * 1500)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert f"first {histree.load(tmp_path / 'model').steps:,} steps".encode() in process.stderr.read()


@needs_data
@pytest.mark.parametrize("name", ["el_nino", "pewee", "gene_s"])
def test_public_sequences_need_no_options(name):
    path = DATA / "sequences" / f"{name}.txt"
    counts = sum((Counter(context.counts) for context in histree.fit(path).contexts()), Counter())
    assert counts == Counter(path.read_text().strip())


@needs_data
def test_a_public_log_has_its_episodes_and_gaps():
    rows = [line.split(",") for line in (DATA / "logs" / "FRD2012.csv").read_text().splitlines()[1:]]
    model = histree.fit(
        DATA / "logs" / "FRD2012.csv", response="choice", action="last.other", episode=["id", "game"], depth=2
    )
    assert model.resets == len({(row[1], row[2]) for row in rows})
    assert model.steps == sum(bool(row[5] and row[6]) for row in rows)


def test_the_commands_of_the_docs_page_run(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "logs.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    script = f'python() {{ "{sys.executable}" "$@"; }}; histree() {{ python -m histree "$@"; }}\n'
    script += "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    output = subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.PIPE, text=True).stdout
    assert re.search(r"\n +1 +39 +[\d.]+ +d +", output), "the new symbol is listed as a surprise"
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["result"].surprises[0].response == "d"


def test_the_order_of_a_logs_episodes_is_undone_before_it_is_saved(tmp_path):
    rng = random.Random(0)
    episodes = sorted(([*rng.choices("ab", k=rng.randrange(1, 12)), "end"] for _ in range(600)), key=len)
    numbers = [n for n, episode in enumerate(episodes) for _ in episode]
    model = histree.fit([step for episode in episodes for step in episode], episodes=numbers, out=tmp_path / "model")
    saved = histree.load(tmp_path / "model")
    before = saved.to_bytes()
    saved.consolidate()
    assert saved.to_bytes() == before
    assert saved.model().machine() == model.machine()
