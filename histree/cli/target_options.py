"""ENV and the options that say how to reach it, for each command that takes one."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import click

from histree.adapters.worlds.options import WorldOptions
from histree.cli.options import timeout_option
from histree.cli.world_options import world_options
from histree.run.replies import NEWLINES, Lines
from histree.run.targets import Target

ENV_HELP = (
    "ENV is a built-in world such as maze, FILE.pomdp, FILE.dot, a saved model, gym:ID, py:MODULE:NAME, "
    "tcp://HOST:PORT, unix://PATH, or, last on the line, -- COMMAND ARG..."
)
_COMMAND = "histree.command"

Reach = Callable[[str | None, Sequence[object] | None], Target]


class TargetCommand(click.Command):
    """Keeps what follows `--` apart, since click would not tell `-- maze` from `maze`."""

    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" in args:
            at = args.index("--")
            args, ctx.meta[_COMMAND] = args[:at], args[at + 1 :]
        try:
            rest = super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if error.possibilities:
                raise
            ctx.fail(f"{error.format_message()} A program and its options go last, after --.")
        if rest:
            ctx.fail(f"Unexpected {' '.join(rest)!r} after ENV. A program goes last, after --: -- python sim.py")
        return rest


_LINES_OPTIONS = {
    "greeting": click.option(
        "--greeting", type=click.IntRange(min=0), metavar="N", help="It prints N lines before the first action."
    ),
    "match": click.option(
        "--match", metavar="REGEX", help="Read until a line or a prompt matches. The first group is the response."
    ),
    "silence": click.option(
        "--silence", type=float, metavar="S", help="A reply ends after this much quiet, and no reply is a response."
    ),
    "newline": click.option(
        "--newline",
        type=click.Choice(NEWLINES, case_sensitive=False),
        help="How a line ends.  [default: crlf to a socket, lf to a program]",
    ),
    "stderr": click.option("--stderr", is_flag=True, default=None, help="Read the program's standard error too."),
}


def lines_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --lines and its options. It goes above `target_options`, which takes them."""
    for option in reversed(_LINES_OPTIONS.values()):
        command = option(command)
    text = "ENV reads one of --actions a line, and answers in text. The next five options go with this."
    return click.option("--lines", is_flag=True, help=text)(command)


def target_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds ENV and its options, and gives them to the command as one `target`."""

    @click.argument("env", required=False)
    @reaching_options
    @functools.wraps(command)
    def with_target(env: str | None, reach: Reach, **rest: Any) -> Any:
        return command(target=reach(env, None), **rest)

    return with_target


def reaching_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives the command `reach`, which makes the target from ENV and the lines to send if --actions names none."""

    @click.option("--listen", metavar="ADDRESS", help="In place of ENV, wait for a simulator to connect here.")
    @timeout_option
    @world_options
    @functools.wraps(command)
    def with_reach(listen: str | None, timeout: float | None, world: WorldOptions, **rest: Any) -> Any:
        program = click.get_current_context().meta.get(_COMMAND)
        framing = {name: value for name in _LINES_OPTIONS if (value := rest.pop(name, None)) is not None}
        speaks_lines = rest.pop("lines", False)
        if framing and not speaks_lines:
            raise click.UsageError(f"--{next(iter(framing))} goes with --lines.")

        def reach(env: str | None, actions: Sequence[object] | None) -> Target:
            if env is not None and program is not None:
                raise click.UsageError(f"Both {env!r} and a command after -- are given. Name one environment.")
            environment = env if program is None else program
            if not speaks_lines:
                return Target(environment, listen, None, timeout, world)
            if (actions := world.actions or actions) is None:
                raise click.UsageError("--lines needs the lines that may be sent, as in --actions left,right.")
            lines = Lines([str(action) for action in actions], **framing)
            return Target(environment, listen, lines, timeout, dataclasses.replace(world, actions=None))

        return command(reach=reach, **rest)

    return with_reach
