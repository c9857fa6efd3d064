"""What every command prints: results on standard output, messages and progress on standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, Protocol

import click

from histree.report.labels import printable

if TYPE_CHECKING:
    from histree.engine.model import Model


def warn(message: str) -> None:
    """Print a message on standard error. Whatever it quotes cannot drive the terminal."""
    click.echo("histree: " + "\n".join(printable(line) for line in message.split("\n")), err=True)


def print_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, allow_nan=False))


def print_model(model: Model, as_json: bool, **extra: Any) -> None:
    """Print the text report, or one JSON object that also has the keys of `extra`."""
    summary = {"steps": model.steps, "bits_per_step": model.bits_per_step, "contexts": len(model.contexts())}
    print_json(summary | extra)


class Advance(Protocol):
    def __call__(self, done: float, note: str = "") -> None:
        """Say how much is done in all. A call takes microseconds, so make one for each batch, not each step."""


@contextmanager
def progress(
    description: str, total: float | None = None, unit: Literal["steps", "bytes", "runs", "seconds"] = "steps"
) -> Iterator[Advance]:
    """A bar on standard error while that is a terminal. It leaves no trace."""
    if not sys.stderr.isatty():
        yield lambda done, note="": None
        return

    from rich import progress as bars
    from rich.console import Console

    amount = bars.DownloadColumn() if unit == "bytes" else bars.TextColumn(f"{{task.completed:,.0f}} {unit}")
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=24),
        amount,
        bars.TimeElapsedColumn() if total is None else bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(description), total=total, note="")
        yield lambda done, note="": bar.update(task, completed=done, note=printable(note))
