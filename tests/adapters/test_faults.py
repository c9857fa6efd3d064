import os
import resource
import signal
import socket
from pathlib import Path

import pytest

import histree

FAULTS = {
    "dies": "closed the connection during a step. It ended with exit status 3.",
    "killed": "SIGKILL",
    "orphans": "exit status 4",
    "cut": "in the middle of a message",
    "prints": "wrote 'Loading\\x1b[2J...'",
    "twice": "answered twice",
    "twice-late": "answered twice",
    "alphabet": "99, which is outside its alphabet",
    "large": "size limit",
    "deep": "nesting limit",
    "reports": "out of fuel",
}
NUMBERED = {"twice": ["numbered"], "twice-late": ["numbered"], "reports": ["numbered"]}


def answers():
    return Path("answers").stat().st_size if Path("answers").exists() else 0


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_every_answered_step_is_saved(shell, fault):
    result = shell.histree("explore", "--out", "m", "--", *shell.simulator(fault, *NUMBERED.get(fault, [])))
    assert result.status == 1
    assert FAULTS[fault] in result.err
    assert result.err.count("histree:") == 1
    assert histree.load("m").steps == answers() >= 20


@pytest.mark.parametrize("fault", ["dies", "orphans", "twice-late"])
def test_a_fault_in_one_worker_ends_them_all(shell, fault):
    result = shell.histree("explore", "--workers", 3, "--out", "m", "--", *shell.simulator(fault, "numbered"))
    assert result.status == 1
    assert FAULTS[fault] in result.err
    assert histree.load("m").steps == answers() >= 20


@pytest.mark.parametrize("workers", [1, 2])
def test_a_hung_program_that_ignores_sigterm_is_killed(shell, workers):
    result = shell.histree("explore", "--timeout", 1, "--workers", workers, "--json", "--", *shell.simulator("hangs"))
    assert result.status == 1
    assert "timed out: no answer to the action" in result.err
    assert result.json()["steps"] == answers()


def test_a_failure_before_any_step_writes_no_model(shell):
    result = shell.histree("explore", "--out", "m", "--", *shell.simulator("version"))
    assert (result.status, result.out) == (1, "")
    assert "version 2" in result.err
    assert not Path("m").exists()


def test_bye_ends_the_run_early_and_well(shell):
    result = shell.histree("explore", "--json", "--", *shell.simulator("leaves"))
    assert (result.status, result.json()["steps"]) == (0, 20)
    assert "tea time" in result.err


def test_an_address_where_nobody_listens_is_named(shell):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = shell.histree("explore", address, "--timeout", 0.1)
    assert result.status == 1
    assert f"Cannot connect to {address}" in result.err


def test_waiting_in_vain_leaves_no_socket_file(shell):
    result = shell.histree("explore", "--listen", "unix://s", "--timeout", 0.1)
    assert result.status == 1
    assert "no simulator connected" in result.err
    assert os.listdir() == []


@pytest.mark.parametrize(("number", "workers"), [(signal.SIGINT, 1), (signal.SIGTERM, 1), (signal.SIGINT, 2)])
def test_a_signal_stops_between_steps_and_saves(shell, number, workers):
    process = shell.start("explore", "--workers", workers, "--out", "m", "--", *shell.simulator("slow"))
    shell.until(lambda: answers() > 5)
    process.send_signal(number)
    assert process.wait(20) == 128 + number
    assert histree.load("m").steps == answers()


def test_a_signal_does_not_wait_out_a_hung_program(shell):
    process = shell.start("explore", "--timeout", "inf", "--out", "m", "--", *shell.simulator("hangs"))
    shell.until(Path("hanging").exists)
    process.terminate()
    assert process.wait(20) == 143
    assert histree.load("m").steps == 20


def test_after_kill_9_the_last_checkpoint_resumes(shell):
    process = shell.start("explore", "maze", "--seconds", 60, "--checkpoint", 0, "--out", "m", "--log", "log.csv")
    shell.until(Path("m").exists)
    process.kill()
    process.wait()
    saved = histree.load("m").steps
    Path(".m.partial-0123abcd").write_text("half a save")
    result = shell.histree("explore", "maze", "--steps", 10, "--out", "m", "--log", "log.csv", "--resume", "--json")
    assert result.json()["steps"] == saved + 10 > 10
    assert sorted(os.listdir()) == ["log.csv", "m"]


def test_a_full_disk_leaves_the_previous_checkpoint_whole(shell):
    histree.explore("maze", 100, out="m")
    before = Path("m").read_bytes()
    process = shell.start(
        *("explore", "maze", "--steps", 100, "--out", "m", "--resume"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    _, err = process.communicate(timeout=30)
    assert process.returncode == 1
    assert "Cannot save m" in err
    assert Path("m").read_bytes() == before
    assert os.listdir() == ["m"]
