import pytest

from histree.adapters import text
from histree.adapters.logs import table
from histree.adapters.logs.batch import GAP, START
from histree.adapters.logs.layout import Layout
from histree.adapters.logs.reader import Log


def rows_of(log, lines=False):
    """Each row as "start", "gap", a response, or an action and a response."""
    rows = []
    for batch in log.read():
        for action, response, line in zip(batch.actions, batch.responses, batch.lines.tolist(), strict=True):
            if action in (START, GAP):
                row = "start" if action == START else "gap"
            elif batch.action_labels == [None]:
                row = batch.response_labels[response]
            else:
                row = (batch.action_labels[action], batch.response_labels[response])
            rows.append((line, row) if lines else row)
    return rows


@pytest.fixture
def rows():
    return rows_of


@pytest.fixture
def log(tmp_path):
    def make(content, name="log.csv", **layout):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Log(path, Layout(**layout))

    return make


@pytest.fixture
def read(log):
    return lambda content, name="log.csv", lines=False, **layout: rows_of(log(content, name, **layout), lines)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    monkeypatch.setattr(table, "_CELLS", 0)
    monkeypatch.setattr(table, "_LEAST_ROWS", 2)
