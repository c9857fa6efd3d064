import sys
from pathlib import Path

import pytest

import histree


def explore(shell, program, *options):
    """The program never flushes."""
    arguments = ("--lines", "--actions", "a,1", "--steps", 30, "--out", "m", *options)
    return shell.histree("explore", *arguments, "--", sys.executable, "-Sc", f"import sys\n{program}")


def test_a_program_that_never_flushes_is_learned(shell, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    assert explore(shell, "for line in sys.stdin: print(line.strip() * 2, end='\\r\\n')").status == 0
    model = histree.load("m").model()
    assert model.predict([], "a")["aa"] > 0.8
    assert model.predict([], "1")["11"] > 0.8


def test_each_reset_starts_the_program_again_and_a_clean_exit_ends_an_episode(shell):
    program = "open('lives', 'a').write('.'); print('Welcome'); print('hall')\nfor n in range(9): input(); print(n)"
    assert explore(shell, program.replace("input()", "sys.stdin.readline()"), "--greeting", 2).status == 0
    model = histree.load("m").model()
    assert model.steps == 30
    assert model.starts == {"hall": len(Path("lives").read_text())}
    assert model.resets >= 4


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("input(); print('x'); sys.exit(7)", "exit status 7"),
        ("pass", "ended before answering"),
        ("print('Welcome')\nfor line in sys.stdin: print('x')", "--greeting"),
        ("sys.stdin.read()", "timed out"),
    ],
)
def test_a_program_that_does_not_keep_to_a_line_for_a_line_is_named(shell, program, words):
    result = explore(shell, program, "--timeout", 1, "--policy", "random")
    assert result.status == 1
    assert words in result.err
