"""What the commands that ask a question share."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from typing import Any

import click

from histree.cli.main import ANSWER_IS_NO
from histree.cli.output import print_json
from histree.report.labels import printable

extra_states_option = click.option(
    "--extra-states",
    type=click.IntRange(min=0),
    default=0,
    metavar="K",
    help="Make the tests expose any different system of up to K more states.  [default: 0]",
)


def answer(result: dict[str, Any] | Callable[[int], str], *, is_no: bool) -> None:
    """Print an object as JSON, or a text for the terminal's width."""
    if callable(result):
        text = result(max(shutil.get_terminal_size((100, 24)).columns, 40))
        click.echo("\n".join(map(printable, text.split("\n"))))
    else:
        print_json(result)
    if is_no:
        raise click.exceptions.Exit(ANSWER_IS_NO)
