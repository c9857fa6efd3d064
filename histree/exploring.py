"""`histree.explore`."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from histree.adapters.environment import Environment
from histree.adapters.worlds.options import WorldOptions
from histree.engine.errors import HistreeError, InputError
from histree.public import Learner, Model
from histree.run.files import FilePath, RunFiles
from histree.run.replies import take_lines
from histree.run.session import Session
from histree.run.targets import Target
from histree.run.whole import run


def explore(
    env: Environment | str | os.PathLike[str] | Sequence[str] | object,
    steps: int | None = None,
    *,
    seconds: float | None = None,
    until_sure: bool = False,
    extra_states: int | None = None,
    learner: Learner | None = None,
    out: FilePath | None = None,
    resume: bool = False,
    force: bool = False,
    log: FilePath | None = None,
    timeout: float | None = None,
    workers: int = 1,
    lines: Sequence[str] | None = None,
    bins: int | Sequence[int] | None = None,
    mapping: Callable[[Any], Any] | str | None = None,
    reward: bool = False,
    actions: Sequence[Any] | None = None,
    **options: Any,
) -> Model:
    """Experiment on an environment, close it, and return the model.

    `env` is an object with `actions` and `step`, anything else that `histree.world` opens, an address such as
    "tcp://HOST:PORT", or a command as a list. For one that speaks lines of text, `lines` is its actions, and
    `greeting`, `match`, `silence`, `newline` and `stderr` say how it replies.

    The run ends after `steps` or `seconds`, and after 10,000 steps if given neither. With `until_sure` it ends once
    no different deterministic system of up to `extra_states` (1) more states can fit: see `Model.complete_up_to`.
    It goes on from `learner`, or with `resume` from the file `out`.

    `bins`, `mapping`, `reward` and `actions` are those of `histree.world`, `options` are
    those of `Learner`, and the other keywords are those of `histree explore`.

    If the run fails or is interrupted after a step, the exception's `learner` attribute holds what was learned,
    unless the environment answered twice and some steps may be askew.
    """
    if resume and learner is not None:
        raise InputError("Give resume=True to go on from the file, or learner=... to go on from that, but not both.")
    world = WorldOptions(bins, mapping, reward, actions)
    target = Target(env, lines=take_lines(lines, options), timeout=timeout, world=world)
    with RunFiles(out, log, resume=resume, force=force) as files:
        options |= {"until_sure": until_sure, "extra_states": extra_states}
        session = Session(steps, seconds=seconds, learner=files.resumed or learner, **options)
        try:
            run(session, target, files, workers=workers)
        except (HistreeError, KeyboardInterrupt) as error:
            if session.steps_taken and not session.askew:
                vars(error)["learner"] = session.learner
            raise
    return session.learner.model()
