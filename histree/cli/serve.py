"""`histree serve`."""

from __future__ import annotations

import click

from histree.adapters.serving import serve
from histree.adapters.worlds.options import WorldOptions
from histree.adapters.worlds.resolve import open_with
from histree.cli.output import warn
from histree.cli.world_options import world_options
from histree.engine.errors import EnvironmentFailure


@click.command("serve")
@click.argument("env")
@click.option("--listen", metavar="ADDRESS", help="Serve all who connect to tcp://HOST:PORT or unix://PATH.")
@click.option("--connect", metavar="ADDRESS", help="Serve the learner that waits there, with `explore --listen`.")
@click.option("--quiet", is_flag=True, help="Print no notices, and no failure that the learner is told of.")
@world_options
def command(env: str, listen: str | None, connect: str | None, quiet: bool, world: WorldOptions) -> None:
    """Put an environment on standard input and output, or on a socket.

    ENV is a built-in world such as maze, FILE.pomdp, FILE.dot, a saved model, gym:ID or py:MODULE:NAME.
    An address with no host, such as tcp://:5000, is on loopback. Port 0 takes any free port.
    """
    try:
        serve(lambda: open_with(env, world), listen, connect=connect, notify=(lambda notice: None) if quiet else warn)
    except EnvironmentFailure:
        if not quiet:
            raise
        raise click.exceptions.Exit(1) from None
