"""`histree worlds`: what can stand for ENV."""

from __future__ import annotations

import json

import click

from histree.adapters.worlds.builtin import WORLDS

OTHERS = """
ENV may also be:
  FILE.dot        a Mealy machine, Moore machine or MDP, as AALpy and LearnLib write them
  FILE.pomdp      a POMDP in Cassandra's format
  MODEL           a saved model, simulated
  gym:ID          a Gymnasium environment
  py:MODULE:NAME  your own class, or an AALpy system under learning
  tcp://HOST:PORT, unix://PATH or -- COMMAND ARG...  a simulator in another process"""


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> None:
    """List the built-in worlds."""
    worlds = [(make(), make.__doc__) for make in WORLDS.values()]
    if as_json:
        facts = {
            table.name: {
                "about": about,
                "states": len(table.rows),
                "actions": table.actions,
                "responses": table.responses,
                "resettable": table.resettable,
            }
            for table, about in worlds
        }
        click.echo(json.dumps(facts))
        return
    click.echo(f"{'World':<10}  States")
    for table, about in worlds:
        click.echo(f"{table.name:<10}  {len(table.rows):>6}  {about}")
    click.echo(OTHERS)
