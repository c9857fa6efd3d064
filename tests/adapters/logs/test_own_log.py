import csv
import io
import os
import random

import pytest

import histree
from histree.adapters.files import SaveError
from histree.adapters.logs.writer import StepLog
from histree.engine.errors import InputError
from tests.worlds import Fork

HOSTILE = [
    *["", " ", "a", "A", "a ", "1", 1, 1.5, -2, 2**64 - 1, False, "false", None, "null", "NA", "é", "e\u0301", b"\xff"],
    *["=1+1", "+1", "-a", "@x", "\t=1", "a;=1", "a,=1", 'say "x"', "two\r\nlines", "\0", "\ufeff", "step", "#x"],
    *[(), (1, "1", (None, b"")), "[1]"],
]


def run(path, learner, steps, workers=1, seed=0, responses=HOSTILE):
    """Drive a learner as a session would, with the workers' steps in any order."""
    rng = random.Random(seed)
    last = {}
    with StepLog(path, learner) as log:
        for _ in range(steps):
            worker = rng.randrange(workers)
            history = learner.history(worker)
            if worker not in last or rng.random() < 0.05:
                first, last[worker] = rng.choice([histree.NOTHING, *responses[:2]]), 0
                history.start(first)
                log.start(worker, first)
            action = history.act()
            last[worker] = (last[worker] + rng.choice([1, 1, 1, 2])) % len(responses)
            history.observe(action, responses[last[worker]])
            log.step(worker, action, responses[last[worker]])


def assert_same(fitted, learner):
    model = learner.model()
    assert repr((fitted.actions, fitted.responses)) == repr((model.actions, model.responses))
    assert (fitted.steps, fitted.resets, fitted.starts) == (model.steps, model.resets, model.starts)
    assert fitted.bits_per_step == pytest.approx(model.bits_per_step, abs=1e-12)
    assert fitted.contexts() == model.contexts()


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("responses", [None, HOSTILE], ids=["open", "closed"])
def test_fit_reads_back_exactly_what_was_logged(tmp_path, workers, responses):
    learner = histree.Learner(["=go", 1, "1"], responses, depth=3, seed=5)
    run(tmp_path / "log.csv", learner, 500, workers)
    fitted = histree.fit(tmp_path / "log.csv")
    assert_same(fitted, learner)
    assert fitted.options == learner.options


def test_codes_and_an_alphabet_too_long_for_one_cell_are_recorded(tmp_path):
    responses = [f"=response {n}" for n in range(5000)]
    learner = histree.Learner("abc", responses, action_codes=["0", "10", "11"], policy="random")
    run(tmp_path / "log.csv", learner, 30, responses=responses)
    assert_same(histree.fit(tmp_path / "log.csv"), learner)
    assert max(len(cell) for row in csv.reader(io.StringIO((tmp_path / "log.csv").read_text())) for cell in row) < 2**15


def test_a_resumed_run_appends_with_new_episode_numbers(tmp_path):
    learner = histree.Learner(["a", "b"], depth=3)
    run(tmp_path / "log.csv", learner, 100, workers=2)
    learner.adapt(["b"], None, resettable=False)
    run(tmp_path / "log.csv", learner, 100, seed=1)
    assert_same(histree.fit(tmp_path / "log.csv"), learner)
    rows = list(csv.DictReader(io.StringIO((tmp_path / "log.csv").read_text("utf-8"))))
    assert [int(row["episode"]) for row in rows if row["event"] == "start"] == list(range(1, learner.resets + 1))


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(tmp_path, separator):
    run(tmp_path / "log.csv", histree.Learner(HOSTILE, HOSTILE, policy="random"), 300)
    rows = csv.reader(io.StringIO((tmp_path / "log.csv").read_text("utf-8")), delimiter=separator)
    assert {cell for row in rows for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))} <= {"-2"}


def test_a_log_cut_anywhere_in_its_last_row_is_never_misread(tmp_path, recwarn):
    path, learner = tmp_path / "log.csv", histree.Learner(["a"], policy="random")
    run(path, learner, 20, responses=[1234, 5678])
    whole = path.read_bytes()
    for end in range(whole.rindex(b"\n", 0, -1) + 1, len(whole)):
        path.write_bytes(whole[:end])
        steps = 20 if end == len(whole) - 1 else 19
        assert histree.fit(path).steps == steps
        run(path, learner, 1, responses=[1234, 5678])
        resumed = histree.fit(path)
        assert (resumed.steps, set(resumed.responses)) == (steps + 1, {1234, 5678})
    assert "did not finish" in str(recwarn[0].message)


def test_no_other_file_is_overwritten_or_added_to_unasked(tmp_path):
    path = tmp_path / "traffic.csv"
    path.write_text("action,response\n")
    for append in (False, True):
        with pytest.raises(InputError, match="new file"):
            StepLog(path, histree.Learner(["a"]), append=append)
    assert path.read_text() == "action,response\n"
    StepLog(path, histree.Learner(["a"]), force=True).close()
    assert path.read_text().startswith("episode,worker")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("_v1", "_v2", "newer histree"),
        (",a,x,step", ",a,,step", r"line \d+: a step has an empty cell"),
        (",a,x,step", ",a,{,step", r"line \d+: '\{' is no response"),
        (",a,x,step", ",a,z,step", r"line \d+: the response 'z' is not one of the model's"),
        ("options", "other", "line 2: the settings cannot be read"),
        ("depth", "width", "line 2: cannot use the settings"),
    ],
)
def test_an_edited_log_gives_its_line(tmp_path, old, new, message):
    path = tmp_path / "log.csv"
    run(path, histree.Learner(["a"], ["x", "y"]), 10, responses=["x", "y"])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        histree.fit(path)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_a_failure_to_save_and_no_bad_input():
    with pytest.raises(SaveError, match="No space"):
        StepLog("/dev/full", histree.Learner(["a"]))


@pytest.mark.parametrize("world", [Fork, lambda: "login"], ids=["masks and ends", "chosen resets"])
def test_fit_gives_the_very_machine_of_the_run(tmp_path, world):
    files = {"log": tmp_path / "log.csv", "out": tmp_path / "model"}
    model = histree.explore(world(), 1500, **files)
    assert histree.fit(files["log"]).machine() == model.machine()
    model = histree.explore(world(), 500, resume=True, **files)
    assert histree.fit(files["log"]).machine() == model.machine()
    assert histree.score(model, files["log"]).steps == 2000
    rows = list(csv.DictReader(io.StringIO(files["log"].read_text())))
    assert [int(row["episode"]) for row in rows if row["event"] == "start"] == list(range(1, model.resets + 1))
    assert {row["histree_log_v1"] for row in rows} & {"cut", 'allowed:["on","wait"]'}


def test_a_log_with_no_masks_or_with_notes_of_a_later_release_is_read_whole(tmp_path):
    path = tmp_path / "log.csv"
    run(path, histree.Learner(["a", "b"]), 100, responses=["x", "y"])
    plain = histree.fit(path)
    path.write_text(path.read_text().replace(",step,", ",step,took:3ms"))
    assert (plain.steps, histree.fit(path).machine()) == (100, plain.machine())


def test_a_row_cut_within_its_mask_is_left_out(tmp_path, recwarn):
    path = tmp_path / "log.csv"
    histree.explore(Fork(), 1, log=path)
    whole = path.read_bytes()
    for end in range(whole.rindex(b'"allowed:') + 1, len(whole)):
        path.write_bytes(whole[:end])
        steps = int(end == len(whole) - 1)
        assert histree.fit(path).steps == steps
        StepLog(path, histree.Learner(Fork.actions), append=True).close()
        assert histree.fit(path).steps == steps


@pytest.mark.parametrize(
    ("mask", "message"), [("[", "is no list of allowed"), ("[]", "is no list of allowed"), ("[7]", "Unknown action 7")]
)
def test_an_edited_mask_gives_its_line(tmp_path, mask, message):
    path = tmp_path / "log.csv"
    histree.explore(Fork(), 1, log=path)
    path.write_text(path.read_text().replace('[""on"",""wait""]', mask))
    with pytest.raises(InputError, match=f"line 4: .*{message}"):
        histree.fit(path)
