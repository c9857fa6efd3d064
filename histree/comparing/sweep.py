"""`histree.compare`: plans the runs, does those that are not done yet, and writes the results."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from operator import index
from pathlib import Path
from typing import Any

from histree.adapters.worlds.options import WorldOptions
from histree.comparing.cluster import on_dask
from histree.comparing.cores import every_core, on_this_machine
from histree.comparing.folder import CURVES, PAGE, TABLE, Folder
from histree.comparing.policies import Policy
from histree.comparing.results import Comparison
from histree.comparing.runs import Run, checkpoints, session_for
from histree.comparing.series import Series
from histree.comparing.subjects import World, enter, name_of, prepare
from histree.engine.errors import InputError
from histree.protocol.timeouts import checked_timeout
from histree.run.session import DEFAULT_STEPS

POLICIES, SEEDS, TARGET = ("curious", "random"), 5, 0.1
MAX_RUNS = 1_000_000


def compare(
    worlds: World | Iterable[World] | Mapping[str, World],
    policies: Policy | Iterable[Policy] | Mapping[str, Policy] = POLICIES,
    seeds: int | Iterable[int] = SEEDS,
    *,
    steps: int = DEFAULT_STEPS,
    target: float = TARGET,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    bins: int | Sequence[int] | None = None,
    mapping: Callable[[Any], Any] | str | None = None,
    reward: bool = False,
    actions: Sequence[Any] | None = None,
    progress: Callable[[int], object] = lambda done: None,
    **options: Any,
) -> Comparison:
    """Run each policy in each world with each seed, and score its model as it learns.

    A world is a name that `histree.world` takes, or a class or function that makes one. A policy is a built-in
    one's name, or a class or function that makes an object with `act(allowed)`, from any of `actions`, `seed` and
    `learner`. A dict gives either their names. `seeds` is a count or a list.

    A world counts as learned below `target` bits of missing information. The folder `out` gets the results, and each
    run as it finishes: the same call again does only the rest, or everything with `force`. Runs are spread over
    `workers` processes, one for each core by default, or over the Dask cluster at `scheduler`. `progress` is told how
    many are done. `timeout` is as in `explore`. The other options are those of `histree.world` and `Learner`.
    """
    worlds, policies = _named(worlds, "worlds"), _named(policies, "policies")
    seeds = list(dict.fromkeys(map(index, seeds))) if isinstance(seeds, Iterable) else range(seeds)
    steps = int(steps)
    if not 0 < len(worlds) * len(policies) * len(seeds) <= MAX_RUNS:
        raise InputError(f"A comparison needs a world, a policy and a seed, and has {MAX_RUNS:,} runs at most.")
    if steps < 1 or not target > 0 or (workers is not None and workers < 1):
        raise InputError("The steps, the target and the number of workers must be above 0.")
    checked_timeout(timeout)
    if misplaced := {"seed", "policy"} & options.keys():
        raise InputError(f"compare takes `seeds` and `policies`, not `{misplaced.pop()}`.")
    for policy in policies.values():
        session_for(policy, seeds[0], options)  # refuses bad options before any work
    contenders = [enter(name, policy) for name, policy in policies.items()]

    folder = Folder(None if out is None else Path(out), force)
    world_options = WorldOptions(bins, mapping, reward, actions)
    subjects = [prepare(name, world, world_options, folder, timeout) for name, world in worlds.items()]
    plan = [
        (subject, contender, [Run(subject, contender, seed, steps, options) for seed in seeds])
        for subject in subjects
        for contender in contenders
    ]
    runs = [run for _, _, group in plan for run in group]
    scores = {run.key: kept for run in runs if (kept := folder.scores(run.key))}
    todo = [run for run in runs if run.key not in scores]
    reused = len(runs) - len(todo)
    progress(reused)
    pool = on_dask(todo, scheduler, timeout) if scheduler and todo else on_this_machine(todo, workers or every_core())
    with closing(pool) as finished:
        for done, (run, result) in enumerate(finished, reused + 1):
            folder.keep(run.key, result)
            scores[run.key] = result
            progress(done)

    series = [
        Series(
            subject.name,
            contender.name,
            subject.exam.measure,
            checkpoints(steps),
            {run.seed: scores[run.key] for run in group},
            subject.untrained,
        )
        for subject, contender, group in plan
    ]
    comparison = Comparison(series, target, reused)
    if out is not None:
        for name, text in (
            (TABLE, comparison.summary_csv()),
            (CURVES, comparison.curves_csv()),
            (PAGE, comparison.html()),
        ):
            folder.write(name, text.encode(errors="backslashreplace"))
    return comparison


def _named(given: Any, kind: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {str(name): each for name, each in given.items()}
    named: dict[str, Any] = {}
    for each in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if named.setdefault(name := name_of(each), each) != each:
            raise InputError(f"Two {kind} are named {name}. Give a dict from names to {kind}.")
    return named
