"""`histree compare`: worlds by policies by seeds."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from histree.adapters.worlds.options import WorldOptions
from histree.cli.main import INTERRUPTED
from histree.cli.options import json_option, learner_options, timeout_option
from histree.cli.output import print_json, progress, warn
from histree.cli.world_options import world_options
from histree.comparing import sweep
from histree.comparing.folder import CURVES, PAGE, TABLE
from histree.comparing.runs import digest
from histree.engine.options import POLICIES
from histree.report.labels import printable
from histree.run.session import DEFAULT_STEPS

COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("worlds", metavar="ENV...", nargs=-1, required=True)
@click.option(
    "--policy",
    "policies",
    metavar="P",
    multiple=True,
    default=sweep.POLICIES,
    help=f"{', '.join(POLICIES)}, or MODULE:NAME for your own. May be repeated.",
)
@click.option(
    "--seeds",
    type=click.IntRange(1, sweep.MAX_RUNS),
    default=sweep.SEEDS,
    metavar="N",
    help="Runs of each policy in each world.",
)
@click.option("--seed", "first", default=0, metavar="K", help="The first seed.")
@click.option("--steps", type=COUNT, default=DEFAULT_STEPS, metavar="N", help="Steps in each run.")
@click.option("--target", default=sweep.TARGET, metavar="BITS", help="Missing information that counts as learned.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the results.  [default: one named for the sweep]",
)
@click.option("--force", is_flag=True, help="Do again the runs that the folder already holds.")
@click.option("--workers", type=COUNT, metavar="N", help="Processes to use.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
@timeout_option
@learner_options(without=("seed", "policy"))
@world_options
@json_option
def command(
    worlds: tuple[str, ...],
    policies: tuple[str, ...],
    seeds: int,
    first: int,
    steps: int,
    out: Path | None,
    options: dict[str, Any],
    world: WorldOptions,
    as_json: bool,
    **how: Any,
) -> None:
    """Run each policy in each world with several seeds, and score the models as they learn.

    Prints a table, and writes CSV files and learning curves. After an interruption, the same command goes on.
    """
    out = out or Path(f"compare-{digest(worlds, policies, seeds, first, steps, options, world)[:8]}")
    try:
        with progress("comparing", len(set(worlds)) * len(set(policies)) * seeds, "runs") as advance:
            settings = how | asdict(world) | options
            comparison = sweep.compare(
                worlds, policies, range(first, first + seeds), steps=steps, out=out, progress=advance, **settings
            )
    except KeyboardInterrupt:
        warn(f"Interrupted. The same command goes on from the finished runs in {out}.")
        raise click.exceptions.Exit(INTERRUPTED) from None
    if comparison.reused:
        warn(f"{comparison.reused:,} finished runs were taken from {out}. --force does them again.")
    if as_json:
        print_json({"results": comparison.summary(), "target": comparison.target, "out": str(out)})
    else:
        click.echo(f"{comparison}\n" + printable(f"Wrote {TABLE}, {CURVES} and {PAGE} in {out}"))
