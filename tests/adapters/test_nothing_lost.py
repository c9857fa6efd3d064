import csv
import multiprocessing
import os
import select
import signal
import socket
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import msgpack
import pytest

import histree


@contextmanager
def mirror(twice_at=None, numbered=False, delay=0.0):
    """Answers with the action. After step `twice_at` it is one reply behind, which no single read can show."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve():
        connection, _ = listener.accept()
        connection.sendall(msgpack.packb({"type": "hello", "version": 1, "actions": [0, 1, 2]}))
        owed = []
        with connection, connection.makefile("rb", 0) as stream, suppress(OSError):
            requests = msgpack.Unpacker(stream)
            for step, request in enumerate(requests):
                if request["type"] not in ("act", "reset"):
                    return
                reply = {"type": "respond", "response": request["action"]} if step else {"type": "ready"}
                owed += [reply | ({"id": request["id"]} if numbered else {})] * (1 + (step == twice_at))
                time.sleep(delay)
                connection.sendall(msgpack.packb(owed.pop(0)))
                if owed and not select.select([connection], [], [], 0.04)[0]:
                    connection.sendall(msgpack.packb(owed.pop(0)))

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    with listener:
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    thread.join()


def logged(path="log.csv"):
    with open(path) as file:
        return [(row["action"], row["response"]) for row in csv.DictReader(file) if row["event"] == "step"]


def is_mirror(path):
    return all(move.action == move.response for move in histree.load(path).model().machine().transitions)


@pytest.mark.parametrize("numbered", [False, True])
def test_a_second_reply_never_spoils_a_good_model_or_its_log(shell, numbered):
    files = "--out", "m", "--log", "log.csv", "--checkpoint", 1000
    with mirror() as address:
        assert shell.histree("explore", address, "--steps", 50, *files).status == 0
    with mirror(twice_at=20, numbered=numbered) as address:
        result = shell.histree("explore", address, "--steps", 200, *files, "--resume")
    assert (result.status, result.out) == (1, "")
    assert "answered twice" in result.err
    assert ("m is left as it was" in result.err) != numbered
    assert histree.load("m").steps == len(logged()) == (70 if numbered else 50)
    assert is_mirror("m")
    assert all(action == response for action, response in logged())


def test_a_checkpoint_waits_until_no_reply_is_on_its_way(shell):
    with mirror(twice_at=150, delay=0.002) as address:
        result = shell.histree("explore", address, "--seconds", 60, "--checkpoint", 0, "--out", "m", "--log", "log.csv")
    assert result.status == 1
    assert "m keeps the model from before" in result.err
    assert 0 < histree.load("m").steps == len(logged()) <= 150
    assert is_mirror("m")


def test_python_is_not_handed_a_learner_that_may_be_askew():
    with mirror(twice_at=5) as address, pytest.raises(histree.EnvironmentFailure, match="twice") as caught:
        histree.explore(address, 50)
    assert not hasattr(caught.value, "learner")


@pytest.mark.parametrize("resumed", [True, False])
def test_a_second_run_on_the_same_files_is_refused_and_a_killed_one_leaves_no_lock(shell, resumed):
    Path("song.txt").write_text("abab")
    if resumed:
        histree.explore("maze", 10, out="m", log="log.csv")
    first = shell.start(
        *("explore", "maze", "--seconds", 60, "--out", "m", "--log", "log.csv"),
        *(["--resume", "--checkpoint", 0] if resumed else ["--checkpoint", 1000]),
    )
    shell.until(lambda: Path("log.csv").exists() and Path("log.csv").stat().st_size > 100_000)
    for arguments in ("explore", "maze", "--out", "m"), ("explore", "maze", "--log", "log.csv"):
        result = shell.histree(*arguments, "--force")
        assert (result.status, f"Another run is writing {arguments[-1]}" in result.err) == (2, True)
    assert "Another run" in shell.histree("fit", "song.txt", "--out", "m", "--force").err
    first.kill()
    first.wait()
    assert shell.histree("explore", "maze", "--steps", 5, "--out", "m", "--log", "log.csv", "--force").status == 0
    assert sorted(os.listdir()) == ["log.csv", "m", "song.txt"]


def test_a_run_that_raises_gives_its_files_back(shell):
    with pytest.raises(histree.InputError) as caught:
        histree.explore("maze", -1, out="m")
    assert caught.traceback
    assert os.listdir() == []
    assert histree.explore("maze", 5, out="m").steps == 5


def test_ctrl_c_while_the_program_loads_is_no_traceback(shell):
    Path("click.py").write_text("import os, time; os.kill(os.getpid(), 2); time.sleep(30)")
    process = shell.start("--version", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert (process.wait(20), process.stderr.read()) == (130, "histree: Interrupted.\n")


async def test_workers_run_inside_another_trio_loop(shell):
    assert histree.explore(shell.simulator("sound"), 20, workers=2).steps == 20


def test_one_step_is_not_plural(shell):
    assert "1 steps" not in shell.histree("explore", "maze", "--steps", 1).out + repr(histree.explore("maze", 1))


def test_a_file_s_name_is_only_text_in_the_page_of_curves(tmp_path):
    (path := tmp_path / "a\x1b[2J<b>.dot").write_text('digraph { __start0 -> a; a -> a [label="i/o"] }')
    page = histree.compare(path, seeds=1, steps=5, workers=1).html()
    assert "a\\x1b[2J&lt;b&gt;" in page
    assert "\x1b" not in page


def test_a_process_that_an_environment_forks_keeps_no_lock(shell):
    context = multiprocessing.get_context("fork")
    is_up = context.Event()
    helper = context.Process(target=lambda: is_up.set() or time.sleep(30), daemon=True)

    class Forking:
        actions = ("a",)

        def step(self, action):
            helper.start()
            return is_up.wait(20)

    try:
        histree.explore(Forking(), 1, log="log.csv")
        assert histree.explore("maze", 1, log="log.csv", force=True).steps == 1
    finally:
        helper.kill()
