import re
import shutil
import subprocess
import sys

import pytest

import histree


def test_the_embedding_examples_run_and_only_the_trio_one_imports_trio(shell):
    _, address = shell.listening("serve", "maze", "--listen", "tcp://127.0.0.1:0")
    alone = str(histree.explore("maze", 2000))
    for name in "blocking_socket", "asyncio_host", "trio_nursery":
        script = shell.root / "examples" / f"{name}.py"
        command = [sys.executable, "-X", "importtime", script, "127.0.0.1", address.rpartition(":")[2]]
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
        assert bool(re.search(r"\| +trio\b", done.stderr)) == (name == "trio_nursery")
        assert "2,000 steps" in done.stdout if name == "trio_nursery" else done.stdout.strip() == alone.strip()


@pytest.mark.parametrize(("program", "script"), [("node", "door.js"), (sys.executable, "door.py")])
def test_the_doors_are_learned(shell, program, script):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    model = histree.explore([program, shell.root / "examples" / script], 2000, policy="random")
    start = (histree.RESET, histree.NOTHING)
    assert model.predict([start], "turn")["stuck"] == pytest.approx(0.25, abs=0.07)
    assert model.predict([start, ("turn", "click")], "push")["opens"] > 0.9


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_the_commands_on_the_protocol_page_work(shell, monkeypatch):
    monkeypatch.chdir(shell.root)
    pages = "".join((shell.root / "docs" / name).read_text() for name in ("protocol.md", "lines.md"))
    commands = re.findall(r"```sh\nhistree (.*)\n```", pages)
    check, lines = (shell.histree(*command.split()) for command in commands)
    assert (check.status, lines.status) == (0, 0)
    assert "15 ok, 1 not checked" in check.out
    assert "through" in lines.out


def test_the_code_on_the_embedding_page_runs(shell):
    blocks = re.findall(r"```python\n(.*?)```", (shell.root / "docs/embedding.md").read_text(), re.DOTALL)
    assert len(blocks) == 2
    for block in blocks:
        exec(block, {})
