"""The options that several commands share."""

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from histree.engine.options import POLICIES, PRESETS

Command = Callable[..., Any]


class ByteSize(click.ParamType[int]):
    """A number of bytes, with or without a unit."""

    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *(?:([kmgt])i?)?b?", str(value).strip().lower())
        if not match:
            self.fail(f"{value!r} is not a size. Write it like 64MB or 2GB.", param, ctx)
        return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


# None of these has a default of its own, so the Learner's stand, and a resumed run can tell what was asked for.
_LEARNER_OPTIONS = {
    "seed": click.option("--seed", type=int, metavar="K", help="Seed of every random choice.  [default: 0]"),
    "policy": click.option("--policy", type=click.Choice(POLICIES), help="How to choose actions.  [default: curious]"),
    "preset": click.option(
        "--preset",
        type=click.Choice(PRESETS),
        help="'tree' is contexts alone, up to --depth. 'paper' is the papers' learner.  [default: by the policy]",
    ),
    "depth": click.option(
        "--depth", type=int, metavar="N", help="The most events that a context looks back.  [default: 16]"
    ),
    "memory": click.option("--memory", type=ByteSize(), help="Bound on the learner's memory.  [default: 256MB]"),
    "threshold": click.option(
        "--threshold", type=float, metavar="T", help="The paper preset's growth threshold.  [default: 3]"
    ),
}


def learner_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Adds the Learner's options. The command gets those that the user gave as one dict, `options`."""
    names = [name for name in _LEARNER_OPTIONS if name not in without]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(*args: Any, **values: Any) -> Any:
            options = {name: value for name in names if (value := values.pop(name)) is not None}
            return command(*args, options=options, **values)

        decorated: Command = gather
        for name in reversed(names):
            decorated = _LEARNER_OPTIONS[name](decorated)
        return decorated

    return decorate


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text.")
out_option = click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the model to this file.")
timeout_option = click.option(
    "--timeout", type=float, metavar="S", help="Seconds to wait for each answer.  [default: 30]"
)
force_option = click.option("--force", is_flag=True, help="Overwrite the output file if it exists.")
