import json
import math
import random

import pytest

import histree
from histree.adapters import text
from histree.adapters.logs import arrays
from histree.adapters.logs.writer import StepLog
from histree.cli.main import run


def counter(count, seed):
    rng, state = random.Random(seed), 0
    for _ in range(count):
        action = rng.randrange(2)
        state = (state + action) % 3
        yield action, state


@pytest.fixture(scope="module")
def learner():
    learner = histree.Learner([0, 1], [0, 1, 2], depth=2)
    learner.observe_many(*zip(*counter(500, 0), strict=True))
    return learner


def write(path, pairs):
    path.write_text("Title\n\naction,response\n" + "".join(f"{action},{response}\n" for action, response in pairs))
    return path


def test_the_loss_and_the_surprises_are_those_of_predict(learner, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    rng, model = random.Random(1), learner.model()
    pairs = [(action, rng.randrange(3) if rng.random() < 0.1 else state) for action, state in counter(150, 1)]
    predictions = [model.predict(pairs[:at], action) for at, (action, _) in enumerate(pairs)]
    bits = [-math.log2(prediction[response]) for prediction, (_, response) in zip(predictions, pairs, strict=True)]
    result = histree.score(model, write(tmp_path / "log.csv", pairs), top=5)
    assert (result.steps, result.unseen) == (150, 0)
    assert result.bits == pytest.approx(sum(bits))
    assert [surprise.bits for surprise in result.surprises] == pytest.approx(sorted(bits, reverse=True)[:5])
    for surprise in result.surprises:
        at = surprise.step - 1
        assert (surprise.line, surprise.action, surprise.response) == (at + 4, *pairs[at])
        assert surprise.expected == pytest.approx(predictions[at])


def test_an_unseen_label_costs_finite_bits_and_stays_text(learner, tmp_path, capsys):
    pairs = list(counter(40, 2))
    expected = pairs[20][1]
    pairs[20], pairs[30] = (pairs[20][0], "\x1b[2Jboom"), ("jump", pairs[30][1])
    histree.save(learner, tmp_path / "model")
    arguments = ["score", str(tmp_path / "model"), str(write(tmp_path / "log.csv", pairs))]
    assert run([*arguments, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["steps"], result["unseen"]) == (40, 2)
    assert 0 < result["bits_per_step"] < 10
    assert (result["surprises"][0]["line"], result["surprises"][0]["expected"][0]["response"]) == (24, expected)
    assert run(arguments) == 0
    printed = capsys.readouterr().out
    assert "boom" in printed
    assert "\x1b" not in printed


def test_each_worker_of_our_own_log_is_scored_in_its_own_history(learner, tmp_path):
    runs = [list(counter(30, seed)) for seed in (3, 4)]
    with StepLog(tmp_path / "log.csv", learner) as log:
        log.start(0)
        log.start(1)
        for both in zip(*runs, strict=True):
            log.step(0, *both[0])
            log.step(1, *both[1])
    actions, responses = zip(*runs[0], *runs[1], strict=True)
    apart = histree.score(learner, responses, actions=actions, episodes=[0] * 30 + [1] * 30)
    assert histree.score(learner, tmp_path / "log.csv").bits == pytest.approx(apart.bits)


def test_a_log_that_does_not_fit_the_model_says_why(learner, tmp_path):
    with pytest.raises(histree.InputError, match="--action"):
        histree.score(learner, [0, 1])
    with pytest.warns(UserWarning, match="does not know"):
        histree.score(learner, ["x", "y"], actions=[0, 1])
    with pytest.raises(histree.InputError, match=r"line 4: .*'OK' differs from the model's 'ok'"):
        histree.score(histree.fit(["ok", "no"]), write(tmp_path / "log.csv", [(0, "OK")]))


@pytest.mark.parametrize(
    ("name", "options", "first", "second"),
    [
        (
            "log.csv",
            {"action": "sent", "response": "got", "episode": "id", "missing": "NA", "case": "fold"},
            "id,sent,got\n1,a,x\n1,b,y\n2,a,x\n",
            "Title\nID,Got,Sent\n1,X,a\n2,NA,b\n1,y,b\n",
        ),
        ("log.txt", {"format": "characters", "episode": "line"}, "abab\nab\n", "ab\nba\n"),
    ],
)
def test_a_fitted_model_remembers_how_its_log_was_read(tmp_path, name, options, first, second):
    path = tmp_path / name
    path.write_text(first)
    histree.fit(path, out=tmp_path / "model", **options)
    path.write_text(second)
    told = histree.load(tmp_path / "model")
    told.note = ""
    assert histree.score(tmp_path / "model", path) == histree.score(told, path, **options)


def test_distinct_lists_each_pair_at_its_most_surprising_step(monkeypatch):
    monkeypatch.setattr(arrays, "BATCH_ROWS", 16)
    rng = random.Random(0)
    model = histree.fit(list("aab" * 50), actions=[0, 1] * 75)
    log = {"responses": rng.choices("abc", k=200), "actions": rng.choices([0, 1], k=200)}
    worst = {}
    for surprise in histree.score(model, **log, top=200).surprises:
        worst.setdefault((surprise.action, surprise.response), surprise)
    assert list(histree.score(model, **log, top=4, distinct=True).surprises) == list(worst.values())[:4]


@pytest.mark.parametrize(("reply", "said"), [("ok", "No step was surprising"), ("no", "--distinct")])
def test_the_list_says_when_it_is_empty_or_repeats_itself(tmp_path, capsys, reply, said):
    histree.fit(write(tmp_path / "old.csv", [(0, "ok")] * 500), out=tmp_path / "model")
    assert run(["score", str(tmp_path / "model"), str(write(tmp_path / "new.csv", [(0, reply)] * 20))]) == 0
    assert said in capsys.readouterr().out
