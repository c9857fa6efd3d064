import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shell(tmp_path, monkeypatch, capfd):
    """Runs histree in an empty folder, and at the end holds that no process of the test simulator is left."""
    from histree.cli.main import run

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), str(tmp_path)]))
    started = []

    def histree(*arguments):
        status = run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert "Traceback" not in err
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out))

    def start(*arguments, **options):
        command = [sys.executable, "-m", "histree", *map(str, arguments)]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options))
        return started[-1]

    def listening(*arguments):
        process = start(*arguments)
        return process, next(line for line in process.stderr if "Listening on" in line).split()[-1]

    def simulator(*arguments):
        return [sys.executable, str(Path(__file__).with_name("simulator.py")), *arguments]

    yield SimpleNamespace(
        histree=histree, start=start, listening=listening, simulator=simulator, until=until, root=ROOT
    )
    for process in started:
        with process:
            process.kill()
    if (tmp_path / "pids").exists():
        until(lambda: not any(map(is_running, (tmp_path / "pids").read_text().split())), seconds=5)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    """A zombie is not: an orphan waits for init to reap it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")
