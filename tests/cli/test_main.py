import os
import pty
import subprocess
import sys
from pathlib import Path

import click
import pytest

import histree
from histree.cli import worlds
from histree.cli.main import COMMANDS, run
from histree.cli.options import ByteSize
from histree.engine import learner

ROOT = Path(__file__).parents[2]


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, stdout=subprocess.PIPE, check=True, **options).stdout


def test_version_says_which_engine_is_in_use(capsys):
    kind = "interpreted" if learner.__file__.endswith(".py") else "compiled"
    assert run(["--version"]) == 0
    assert capsys.readouterr().out == f"histree {histree.__version__} ({kind} engine)\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_listed_command_has_help(name, capsys):
    assert run([name, "--help"]) == 0
    assert capsys.readouterr().out.startswith(f"Usage: histree {name}")


@pytest.mark.parametrize("code", ["import histree", "from histree.cli.main import run; run(['--help'])"])
def test_starting_loads_nothing_heavy(code):
    loaded = set(python("-c", f"{code}; import sys; print(*sys.modules)", text=True).splitlines()[-1].split())
    assert "histree" in loaded
    assert not loaded & {"trio", "numpy", "rich", "pyarrow", "gymnasium", "distributed", "engine"}


def test_each_public_name_exists():
    assert [name for name in histree.__all__ if not hasattr(histree, name)] == []
    assert all(getattr(histree, name) is not None for name in histree.__all__)
    assert set(histree._LAZY) == set(histree.__all__)
    assert set(histree._LAZY) <= set(histree.__all__)


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (histree.InputError("bad \x1b[2J input"), 2, r"bad \x1b[2J input"),
        (histree.EnvironmentFailure("it died"), 1, "it died"),
        (FileNotFoundError(2, "No such file", "a.csv"), 2, "a.csv: No such file."),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_a_failure_is_one_message_and_a_status(error, status, message, monkeypatch, capsys):
    def fail():
        raise error

    monkeypatch.setattr(worlds, "command", click.command(fail))
    assert run(["worlds"]) == status
    assert capsys.readouterr().err.strip() == f"histree: {message}"


def test_a_mistyped_command_gets_a_suggestion(capsys):
    assert run(["explroe", "maze"]) == 2
    assert "Did you mean 'explore'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "size"), [("70000", 70000), ("64MB", 64 << 20), ("1.5 GiB", 3 << 29), ("2g", 2 << 30)]
)
def test_sizes_take_units(text, size):
    assert ByteSize().convert(text, None, None) == size


def test_progress_goes_to_a_terminal_and_results_do_not():
    screen, terminal = pty.openpty()
    arguments = ("-m", "histree", "explore", "maze", "--steps", "50")
    result = python(*arguments, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    shown = os.read(screen, 65536)
    os.close(screen)
    assert b"exploring" in shown
    assert result.startswith(b"50 steps")
    assert python(*arguments, stderr=subprocess.STDOUT, env=os.environ) == result


def test_a_label_that_the_terminal_cannot_encode_is_no_failure(tmp_path):
    model = histree.Learner(["go"])
    model.observe("go", "日")
    histree.save(model, tmp_path / "m")
    environment = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert b"\\u65e5" in python("-m", "histree", "show", tmp_path / "m", env=environment)
    assert "日".encode() in python("-m", "histree", "show", tmp_path / "m", "--format", "dot", env=environment)
