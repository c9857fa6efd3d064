"""The files of a run: its checkpoint and its log."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Self

from histree.adapters.claims import Claim
from histree.adapters.files import check_writable, remove_partial_saves
from histree.adapters.logs.writer import StepLog, check_log_path
from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.loading import load
from histree.protocol.errors import ProtocolError
from histree.report.numbers import counted
from histree.run.session import Session

FilePath = str | os.PathLike[str]


class RunFiles:
    """Refuses at once whatever would lose data, and then writes when the session says so.

    No other run can take its files until it is closed.
    """

    def __init__(self, out: FilePath | None, log: FilePath | None, *, resume: bool, force: bool) -> None:
        if resume and out is None:
            raise InputError("--resume goes on from the model in --out. Name that file with --out FILE.")
        if resume and out is not None and not os.path.exists(out):
            raise InputError(f"There is no {out} to resume from. Leave out --resume to start a new model.")
        if out is not None and log is not None and os.path.realpath(out) == os.path.realpath(log):
            raise InputError(f"--out and --log are both {out}. Give each a file of its own.")
        self._model_claim = self._log_claim = None
        with ExitStack() as claims:
            if out is not None:
                way_out = "Go on from it with --resume, replace it with --force, or choose another name."
                check_writable(out, overwrite=resume or force, way_out=way_out)
                self._model_claim = claims.enter_context(Claim(out))
                remove_partial_saves(out)
            if log is not None:
                if not os.path.exists(log):
                    check_writable(log, overwrite=True)
                if os.path.isfile(log) or not os.path.exists(log):  # not a pipe or a terminal
                    self._log_claim = claims.enter_context(Claim(log))
                check_log_path(log, append=resume, force=force)
            self.resumed = load(out) if resume and out is not None else None
            self._claims = claims.pop_all()
        self.saved_steps: int | None = None
        self._out, self._log_path = out, log
        self._append, self._force = resume, force
        self._log: StepLog | None = None
        self._settling_since = 0.0
        self._ending = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._claims.close()

    @contextmanager
    def keeping(self, session: Session) -> Iterator[None]:
        """Log a run, and save when it ends.

        One that failed before its first step, or whose last steps may be askew, leaves the model file as it was.
        """
        session.settles = True
        if self._log_path is not None:
            session.open_recorder = lambda learner: self._open_log(learner, session)
        ended_well = False
        try:
            yield
            ended_well = not session.aborted
        except ProtocolError as error:
            if session.askew:
                error.deed += f"\nSome answers may have been taken for the wrong actions. {self._what_is_kept()}"
            raise
        finally:
            self._ending = True
            try:
                if session.hello is not None and not session.askew and (session.steps_taken or ended_well):
                    self._save(session.learner)
            finally:
                if self._log:
                    self._log.close()

    def tick(self, session: Session) -> None:
        if self._log:
            self._log.flush()
        if not session.tick(now := monotonic()) or not (self._model_claim or self._log) or session.askew:
            return
        if not session.settling:
            self._settling_since = now
        session.settling = session.in_doubt
        if not session.settling:
            self._save(session.learner)
            session.checkpointed(monotonic() - self._settling_since)

    def _open_log(self, learner: Learner, session: Session) -> StepLog:
        def withheld() -> bool:
            return session.askew or (session.in_doubt and not self._ending)

        assert self._log_path is not None
        if self._log_claim and not os.path.exists(self._log_path):
            self._log_claim.write(b"")
        self._log = StepLog(self._log_path, learner, append=self._append, force=self._force, withheld=withheld)
        return self._log

    def _save(self, learner: Learner) -> None:
        if self._model_claim:
            self._model_claim.write(*learner.to_pieces())
            self.saved_steps = learner.steps

    def _what_is_kept(self) -> str:
        if self.saved_steps is not None:
            return f"{self._out} keeps the model from before then, with {counted(self.saved_steps, 'step')}."
        if self._out is not None and os.path.exists(self._out):
            return f"So {self._out} is left as it was."
        return "So no model is kept."
