"""Prepares a world for a sweep: how to make a copy, how to score a model, and how to know it again."""

from __future__ import annotations

import inspect
import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from histree.adapters.environment import Environment
from histree.adapters.hosting import Host
from histree.adapters.worlds.importing import import_from
from histree.adapters.worlds.options import WorldOptions
from histree.adapters.worlds.resolve import open_with
from histree.adapters.worlds.table import Table, TableWorld
from histree.comparing.folder import Folder
from histree.comparing.held_out import SEED, HeldOut
from histree.comparing.policies import Policy, is_own, maker_of
from histree.comparing.runs import Contender, Subject, digest, fresh
from histree.comparing.truth import Probes
from histree.engine.errors import EnvironmentFailure, InputError
from histree.engine.words.labels import quoted
from histree.protocol.timeouts import DEFAULT_TIMEOUT
from histree.public import Learner

World = str | os.PathLike[str] | Callable[[], Any]


def name_of(world: World) -> str:
    if isinstance(world, str | os.PathLike):
        return os.fspath(world)
    if not callable(world):
        raise InputError(
            f"Each run needs its own copy of {quoted(world)}. Give its name, its class, or a function that makes it."
        )
    return getattr(world, "__name__", None) or quoted(world)


def prepare(name: str, world: World, options: WorldOptions, folder: Folder, timeout: float | None) -> Subject:
    name_of(world)
    seconds = timeout or (math.inf if callable(world) else DEFAULT_TIMEOUT)
    make: Callable[[], Environment] = partial(_open, world, options)
    with fresh(make, SEED) as environment:
        if getattr(environment, "shared", False) and not hasattr(environment, "reset"):
            raise InputError(f"{name} is one object with no reset, and each run needs its own. Name its class instead.")
        hello = Host(environment).hello
        untrained = Learner(hello.actions, hello.responses).model()

        def subject(make: Callable[[], Environment], exam: Probes | HeldOut, fingerprint: str) -> Subject:
            return Subject(name, make, exam, fingerprint, seconds, exam.score(untrained))

        table: Any = getattr(environment, "known_table", lambda: None)()
        if isinstance(environment, TableWorld):  # no file is read twice, nor needed on another machine
            return subject(partial(TableWorld, table), Probes(table), digest(table))
        fingerprint = digest(
            name, _source(world), _source(options.mapping), options.bins, options.reward, options.actions
        )
        if isinstance(table, Table):
            return subject(make, Probes(table), fingerprint)
        try:
            held_out = folder.held_out(fingerprint, lambda: HeldOut.record(environment, seconds))
        except EnvironmentFailure as error:
            raise EnvironmentFailure(f"{name}, while its test set was recorded: {error}") from error
        return subject(make, held_out, fingerprint)


def enter(name: str, policy: Policy) -> Contender:
    if not is_own(policy):
        return Contender(name, policy, str(policy))
    maker_of(policy)
    return Contender(name, policy, digest(_source(policy)))


def _open(world: World, options: WorldOptions) -> Environment:
    return open_with(world() if callable(world) else world, options)


def _source(thing: Any) -> object:
    """What defines a world, a policy or a mapping function, as far as can be seen: not what its module imports."""
    if isinstance(thing, partial):
        return _source(thing.func), thing.args, thing.keywords
    if isinstance(thing, str | os.PathLike):
        spec = os.fspath(thing)
        if os.path.isfile(spec):
            return Path(spec).read_bytes()
        return spec if spec.startswith("gym:") else (spec, _source(import_from(spec.removeprefix("py:"))[0]))
    try:
        closure = [cell.cell_contents for cell in getattr(thing, "__closure__", None) or ()]
        return (
            inspect.getsource(thing),
            Path(inspect.getfile(thing)).read_bytes(),
            closure,
            getattr(thing, "__defaults__", None),
        )
    except (OSError, TypeError):
        return repr(thing), thing and os.urandom(8)  # with no source to check, nothing saved can be trusted
