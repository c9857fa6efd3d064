"""What `fit` and `score` share: the options that say how to read a log, and its progress bar."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from histree.adapters.logs.layout import CASES, FORMATS, TOTALS, Layout
from histree.cli.options import Command
from histree.cli.output import progress, warn
from histree.engine.errors import InputError
from histree.report.numbers import counted

if TYPE_CHECKING:
    from histree.adapters.logs.reader import Log

_OPTIONS = [
    click.option("--response", metavar="COL", help="The column of responses.  [default: 'response', or the only one]"),
    click.option("--action", metavar="COL", help="The column of actions; '' for none.  [default: 'action', if any]"),
    click.option(
        "--episode",
        metavar="COL",
        multiple=True,
        help="A column that names episodes; repeat it for several, or '' for none.  [default: 'episode', if any]",
    ),
    click.option("--time", metavar="COL", help="The column by which to order each episode's rows; '' for none."),
    click.option("--time-format", metavar="FORMAT", help="The form of its dates, such as '%d/%m/%Y %H:%M'."),
    click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="csv includes TSV; wide has an episode on each row.  [default: by the file's name and first lines]",
    ),
    click.option("--case", type=click.Choice(CASES), help="Keep apart, or fold together, labels such as OK and ok."),
    click.option("--numbers", type=click.Choice(CASES), help="The same, for labels such as 250 and 250.00."),
    click.option("--totals", type=click.Choice(TOTALS), help="Read, or leave out, a last row that begins with Total."),
    click.option("--missing", metavar="TEXT", multiple=True, help="Read this label, such as NA, as an empty cell."),
    click.option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
]


class Share(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        with suppress(ValueError):
            if 0 < (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) < 1:
                return share
        self.fail(f"{text!r} is not a share between 0 and 1, such as 0.2 or 20%.", param, ctx)


def log_options(command: Command) -> Command:
    """Adds the options. The command gets them as one `layout`."""

    @functools.wraps(command)
    def gather(*args: Any, **values: Any) -> Any:
        asked = {field.name: values.pop(field.name) for field in fields(Layout) if field.name in values}
        return command(*args, layout=Layout.asked(**asked | {"episode": asked["episode"] or None}), **values)

    decorated: Command = gather
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


@contextmanager
def reading(path: str, layout: Layout, unannounced: bool) -> Iterator[tuple[Log, Callable[[int], None]]]:
    """The log, under a progress bar, and a function that takes the number of its steps that are done.

    An `unannounced` log gets no first line of output, so its encoding is named among the warnings.
    """
    from histree.adapters.logs.reader import Log

    if path == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("There is no log to read. Give a file's name, or pipe a log into standard input.")
    size = os.path.getsize(path) if path != "-" and os.path.isfile(path) else None
    read = 0
    with progress("reading", size, unit="bytes") as advance:

        def on_bytes(done: int) -> None:
            nonlocal read
            read = done
            advance(done)

        def on_steps(steps: int) -> None:
            # Episodes are gathered before any is learned, and the bar then runs a second time.
            rows = log.reading.rows
            advance(read * min(steps / rows, 1) if rows else read, counted(steps, "step"))

        log = Log(sys.stdin.buffer if path == "-" else path, layout, on_bytes=on_bytes)
        yield log, on_steps
    for message in log.reading.notices if unannounced else log.reading.warnings:
        warn(message)


def how_read(log: Log) -> str:
    gaps = log.reading.gaps
    left_out = f"; {gaps:,} {'row with an empty cell is a gap' if gaps == 1 else 'rows with an empty cell are gaps'}"
    encoding = f", read as {log.reading.encoding}" if log.reading.encoding else ""
    return f"{log.reading.name}{encoding}: {log.reading.description}{left_out if gaps else ''}."
