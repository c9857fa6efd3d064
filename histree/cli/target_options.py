"""ENV and the options that say how to reach it, for `explore` and `check`."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import click

from histree.adapters.worlds.options import WorldOptions
from histree.cli.options import timeout_option
from histree.cli.world_options import world_options
from histree.run.lines import Lines
from histree.run.targets import Target

ENV_HELP = (
    "ENV is a built-in world such as maze, FILE.pomdp, FILE.dot, a saved model, gym:ID, py:MODULE:NAME, "
    "tcp://HOST:PORT, unix://PATH, or, last on the line, -- COMMAND ARG..."
)
_COMMAND = "histree.command"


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


def target_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds ENV and its options, and gives them to the command as one `target`, with --lines if it has that option."""

    @click.argument("env", required=False)
    @click.option("--listen", metavar="ADDRESS", help="In place of ENV, wait for a simulator to connect here.")
    @timeout_option
    @world_options
    @functools.wraps(command)
    def with_target(
        env: str | None, listen: str | None, timeout: float | None, world: WorldOptions, **rest: Any
    ) -> Any:
        program = click.get_current_context().meta.get(_COMMAND)
        if env is not None and program is not None:
            raise click.UsageError(f"Both {env!r} and a command after -- are given. Name one environment.")
        lines, greeting = None, rest.pop("greeting", 0)
        if rest.pop("lines", False):
            if world.actions is None:
                raise click.UsageError("--lines needs the lines that may be sent, as in --actions left,right.")
            lines = Lines([str(action) for action in world.actions], greeting)
            world = dataclasses.replace(world, actions=None)
        elif greeting:
            raise click.UsageError("--greeting goes with --lines.")
        return command(target=Target(env if program is None else program, listen, lines, timeout, world), **rest)

    return with_target
