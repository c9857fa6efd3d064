import gzip
import io

import pytest

from histree.adapters import text
from histree.engine.errors import InputError

SAMPLE = "action,response\nöffnen,fermé\npay,5 €\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.filterwarnings("ignore:.*is read as")
def test_any_usual_encoding_and_line_end_gives_the_same_text(tmp_path, encoding, line_end):
    path = tmp_path / "sample"
    path.write_bytes(SAMPLE.replace("\n", line_end).encode(encoding))
    assert text.read_text(path) == SAMPLE


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_after_many_blocks(monkeypatch, encoding):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    expected = "a,b\n" * 200 + SAMPLE
    stream = io.BytesIO(expected.replace("\n", "\r\n").encode(encoding))
    assert "".join(text.text_blocks(stream, "log")) == expected


def test_a_named_encoding_is_used():
    assert "".join(text.text_blocks(io.BytesIO("да\n".encode("cp1251")), "log", "cp1251")) == "да\n"


def test_bytes_that_break_the_encoding_give_their_line(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    stream = io.BytesIO((SAMPLE * 10).encode() + b"a,b\n\xff\n")
    with pytest.raises(InputError, match="log, line 32: this is not utf-8"):
        list(text.text_blocks(stream, "log"))


def test_compressed_and_missing_files_are_refused(tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(str(list(range(999))).encode(), mtime=0))
    with pytest.raises(InputError, match="unpack"):
        text.read_text(tmp_path / "packed")
    with pytest.raises(InputError, match="No such file"):
        text.read_text(tmp_path / "absent")
