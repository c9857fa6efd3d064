import re
import shlex
from pathlib import Path

from histree import paper
from histree.cli.main import run

ROOT = Path(__file__).parents[4]
PAGE = (ROOT / "docs" / "theory.md").read_text(encoding="utf-8")


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)[1]


def test_the_examples_run():
    names = {}
    exec(block("python"), names)
    assert isinstance(names["expected"], paper.TreeModel)
    for command in block("sh").splitlines():
        assert run(shlex.split(command)[1:]) == 0


def test_the_tables_name_code_that_exists():
    folder = ROOT / "engine" / "learners" / "paper"
    source = "".join(path.read_text(encoding="utf-8") for path in folder.glob("*.py"))
    tables = PAGE[PAGE.index("| P1 | What") : PAGE.index("## The code of a model")]
    names = re.findall(r"`([\w.]+)`", tables)
    assert len(names) > 40
    for name in names:
        if name.endswith(".py"):
            assert (folder / name).is_file()
        else:
            assert re.search(rf"(def |class |self\.|import .*){name.split('.')[-1]}\b", source), name
