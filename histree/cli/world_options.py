"""The options that say how to open a world, for every command that takes an ENV."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from typing import Any

import click

from histree.adapters.worlds.names import label_of
from histree.adapters.worlds.options import WorldOptions
from histree.engine.words.labels import Label, to_label


def _bins(text: str) -> int | tuple[int, ...]:
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise ValueError("give a whole number, or one for each reading, such as 1,1,6,6")
    counts = tuple(int(part) for part in text.split(","))
    return counts[0] if len(counts) == 1 else counts


def _actions(text: str) -> tuple[Label, ...]:
    if text.startswith("["):
        return tuple(to_label(action) for action in json.loads(text))
    return tuple(label_of(name) for name in text.split(","))


def world_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and give them to the command as one `world: WorldOptions`."""

    @click.option("--bins", type=_bins, metavar="N[,N...]", help="Cut each continuous Gymnasium reading into N ranges.")
    @click.option("--map", "mapping", metavar="MODULE:NAME", help="A function from a response to its label.")
    @click.option("--reward", is_flag=True, help="Make the reward part of the response (gym: and .pomdp).")
    @click.option("--actions", type=_actions, metavar="A,B,C", help="The actions of a system that declares none.")
    @functools.wraps(command)
    def with_world(*args: Any, bins: Any, mapping: str | None, reward: bool, actions: Any, **rest: Any) -> Any:
        return command(*args, world=WorldOptions(bins, mapping, reward, actions), **rest)

    return with_world
