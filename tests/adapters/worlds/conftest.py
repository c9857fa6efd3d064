import sys
from collections import defaultdict
from pathlib import Path

import pytest

import histree


@pytest.fixture
def shared_data():
    folder = Path(__file__).parents[4] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is absent")
    return folder


@pytest.fixture
def written(tmp_path):
    """Opens a world from the text of a file."""

    def open_text(name, text, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return histree.world(tmp_path / name, **options)

    return open_text


@pytest.fixture
def law():
    """The chance of each run of responses to some actions, from the start of a world."""

    def chances(world, *actions):
        table = world.known_table()
        runs = [(start.probability, start.state, ()) for start in table.starts]
        for action in actions:
            number = table.actions.index(action)
            runs = [(p * q, to, (*seen, x)) for p, state, seen in runs for q, to, x, _ in table.rows[state][number]]
        total = defaultdict(float)
        for p, _, seen in runs:
            total[seen if len(seen) > 1 else seen[0]] += p
        return pytest.approx(dict(total))

    return chances


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes the module `mine` in the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield (tmp_path / "mine.py").write_text
    sys.modules.pop("mine", None)
