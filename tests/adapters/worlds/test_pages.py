import re
import shlex
import sys
from pathlib import Path

import pytest

from histree.adapters.worlds.builtin import WORLDS
from histree.cli.main import run

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("page", ["worlds.md", "researchers.md", "engineers.md"])
def test_every_command_on_the_page_works(page, module, capsys, request, monkeypatch):
    """A block whose first line names a file is that file."""
    pytest.importorskip("gymnasium")
    monkeypatch.syspath_prepend(Path.cwd())
    commands = 0
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE):
        if named := re.match(r"(?:#|//) ((\w+)\.\w+)\n", block):
            Path(named[1]).write_text(block)
            request.addfinalizer(lambda name=named[2]: sys.modules.pop(name, None))
        elif language == "python":
            exec(block, {})
        elif language == "sh":
            for line in block.splitlines():
                assert run(shlex.split(line, comments=True)[1:]) == (3 if "# exit status 3" in line else 0), line
                assert capsys.readouterr().out
                commands += 1
    assert commands >= 3


def test_the_page_of_worlds_names_each_built_in_one():
    assert set(re.findall(r"`(\w+)`", (DOCS / "worlds.md").read_text())) >= set(WORLDS)
