"""The files of a run: its checkpoint and its log."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from histree.adapters import model_file
from histree.adapters.files import SaveError, check_writable, remove_partial_saves
from histree.adapters.logs.writer import StepLog, check_log_path
from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.loading import load
from histree.run.session import Session

FilePath = str | os.PathLike[str]


class RunFiles:
    """Refuses at once whatever would lose data, and then writes when the session says so."""

    def __init__(self, out: FilePath | None, log: FilePath | None, *, resume: bool, force: bool) -> None:
        if resume and out is None:
            raise InputError("--resume goes on from the model in --out. Name that file with --out FILE.")
        if resume and out is not None and not os.path.exists(out):
            raise InputError(f"There is no {out} to resume from. Leave out --resume to start a new model.")
        if out is not None and log is not None and os.path.realpath(out) == os.path.realpath(log):
            raise InputError(f"--out and --log are both {out}. Give each a file of its own.")
        if out is not None:
            way_out = "Go on from it with --resume, replace it with --force, or choose another name."
            check_writable(out, overwrite=resume or force, way_out=way_out)
            remove_partial_saves(out)
        if log is not None:
            check_log_path(log, append=resume, force=force)
            if not os.path.exists(log):
                check_writable(log, overwrite=True)
        self.resumed = load(out) if resume and out is not None else None
        self.saved_steps: int | None = None
        self._out = out
        self._may_replace = resume or force
        self._log_path = log
        self._log_options = {"append": resume, "force": force}
        self._log: StepLog | None = None

    @contextmanager
    def keeping(self, session: Session) -> Iterator[None]:
        """Log a run, and save when it ends. One that failed before its first step leaves the model file as it was."""
        if self._log_path is not None:
            session.open_recorder = self._open_log
        ended_well = False
        try:
            yield
            ended_well = not session.aborted
        finally:
            try:
                if self._out is not None and session.hello is not None and (session.steps_taken or ended_well):
                    self._save(session.learner, self._out)
            finally:
                if self._log:
                    self._log.close()

    def tick(self, session: Session) -> None:
        if self._log:
            self._log.flush()
        if session.tick(began := monotonic()) and self._out is not None:
            self._save(session.learner, self._out)
            session.checkpointed(monotonic() - began)

    def _open_log(self, learner: Learner) -> StepLog:
        assert self._log_path is not None
        self._log = StepLog(self._log_path, learner, **self._log_options)
        return self._log

    def _save(self, learner: Learner, out: FilePath) -> None:
        if not self._may_replace and os.path.exists(out):
            raise SaveError(f"Something else has made {out} since this run began, so it is left as it is.")
        model_file.save(learner, out)
        self._may_replace = True
        self.saved_steps = learner.steps
