"""Bytes to text, for every reader."""

from __future__ import annotations

import codecs
import io
import os
from collections.abc import Callable, Iterator
from typing import IO, Final

from histree.adapters.notices import notice
from histree.engine.errors import InputError

BLOCK_BYTES: Final = 2**20
# On a few short labels, other code pages cannot be told from Windows-1252: "café" would pass for Russian.
_ENCODINGS: Final = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def read_text(path: str | os.PathLike[str]) -> str:
    """The whole of a small file. Every line ends in a plain newline."""
    with open_bytes(path) as stream:
        return "".join(text_blocks(stream, os.fspath(path), None, lambda name: notice(f"{path} is read as {name}.")))


def open_bytes(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return open(path, "rb")
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None


def text_blocks(
    stream: IO[bytes], name: str, encoding: str | None = None, tell: Callable[[str], object] = lambda encoding: None
) -> Iterator[str]:
    """The stream's text, in pieces of bounded size that may end anywhere. `tell` gets any encoding but UTF-8."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    decoder = None
    line = 1
    while True:
        block = _read_block(stream)
        # ASCII says nothing of the encoding, and a long log's first accent may come late.
        if decoder is None and (encoding or not block.isascii() or b"\0" in block):
            encoding = encoding or _encoding_of(block)
            decoder = codecs.getincrementaldecoder(encoding)()
            if not codecs.lookup(encoding).name.startswith("utf-8"):
                tell(encoding)
        try:
            text = newlines.decode(decoder.decode(block, not block) if decoder else block.decode(), not block)
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{name}, line {line}: this is not {encoding} text. Save the file as plain text in UTF-8, "
                "or name a log's encoding with --encoding. If it is compressed, unpack it first."
            ) from None
        if text:
            yield text
        if not block:
            return
        line += text.count("\n")


def _read_block(stream: IO[bytes]) -> bytes:
    # One system call at a time: a buffered `read` can miss Ctrl-C between two, and then wait on a pipe for ever.
    read = getattr(stream, "read1", stream.read)
    block = bytearray()
    while len(block) < BLOCK_BYTES and (part := read(BLOCK_BYTES - len(block))):
        block += part
    if not block[-1:].isascii():
        block += stream.read(3)  # so that a first accent is not cut in two
    return bytes(block)


def _encoding_of(block: bytes) -> str:
    import chardet

    return chardet.detect(block, include_encodings=_ENCODINGS, max_bytes=len(block))["encoding"] or "utf-8"
