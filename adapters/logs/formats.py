"""Tells a file's format from its name and its first lines, and chooses the reader."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Final

from histree.adapters.logs.abbadingo import is_abbadingo, read_abbadingo
from histree.adapters.logs.batch import Cells
from histree.adapters.logs.delimited import read_delimited, read_wide
from histree.adapters.logs.fasta import is_fasta, read_fasta
from histree.adapters.logs.header import Header, find_header
from histree.adapters.logs.json_lines import read_json_lines
from histree.adapters.logs.layout import Layout, name_key
from histree.adapters.logs.sequence import by_line, read_sequence, usual_unit
from histree.adapters.logs.source import Source
from histree.adapters.logs.xes import is_xml, read_xes
from histree.engine.errors import InputError

_SUFFIXES: Final = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    ".xes": "xes",
}
_JSON_START: Final = re.compile(r'\{\s*("|$)|\[\s*([-\d"{\[]|$)')
_WORLDS: Final = frozenset({".dot", ".gv", ".pomdp"})
_NOT_TEXT: Final = frozenset(
    {".xlsx", ".xls", ".ods", ".parquet", ".feather", ".rds", ".sav", ".dta", ".npy", ".bz2", ".xz", ".zst", ".zip"}
)


def check_name(name: str, layout: Layout) -> None:
    if _suffix(name) in _WORLDS and layout.format is None:
        raise InputError(f"{name} is a world, not a log. Run it with `histree explore`.")
    if _suffix(name) in _NOT_TEXT:
        raise InputError(f"{name} is not plain text. Save it as CSV, or unpack it into standard input.")


def tell_format(source: Source, layout: Layout) -> tuple[str | None, Header | None]:
    """The format, or None for a plain sequence of either kind; and the header, if it is a table."""
    sample = source.sample
    form = layout.format or _SUFFIXES.get(_suffix(source.reading.name)) or _by_content(source)
    if form not in (None, "csv", "wide") or not any(map(str.strip, sample)):
        return form, None
    header = find_header(sample, layout, ragged=form == "wide")
    if layout.format is None and by_line(layout) and "line" not in map(name_key, header.names):
        return None, None
    if layout.format is None and layout.usual and layout.usual.format == "wide" and not layout.response:
        form = form if "response" in map(name_key, header.names) or len(header.names) == 1 else "wide"
        header = find_header(sample, layout, ragged=form == "wide")
    asked = bool(layout.named) and not by_line(layout)
    titled = header.recognised > (0 if header.regularity > 0.5 or len(header.names) == 1 else 1)
    even = len(header.names) > 1 and header.regularity > 0.9 and not usual_unit(layout)
    return (form or "csv", header) if form or asked or titled or even else (None, None)


def read_cells(source: Source, form: str | None, header: Header | None, layout: Layout) -> Iterator[Cells]:
    if form in ("csv", "wide"):
        read = read_delimited if form == "csv" else read_wide
        return read(source, header, layout) if header and header.names else iter(())
    if form in ("fasta", "abbadingo"):
        if layout.named and not by_line(layout):
            raise InputError(f"{source.reading.name} is in the format {form}, which has no columns to name.")
        return read_fasta(source) if form == "fasta" else read_abbadingo(source)
    if form == "xes":
        return read_xes(source, layout)
    return read_json_lines(source, layout) if form == "jsonl" else read_sequence(source, layout)


def _by_content(source: Source) -> str | None:
    sample = source.sample
    lines = [line.strip() for line in sample if line.strip()]
    if len(lines) > 3 and lines[0][0] == "@" and lines[2][0] == "+" and len(lines[1]) == len(lines[3]):
        raise source.reading.error(1, "this is FASTQ, whose qualities are no symbols. Convert it to FASTA.")
    if lines and _JSON_START.match(lines[0]):
        return "jsonl"
    tests = {"xes": is_xml, "fasta": is_fasta, "abbadingo": is_abbadingo}
    return next((form for form, test in tests.items() if test(sample)), None)


def _suffix(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix
