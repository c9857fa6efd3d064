"""How well a model predicts a log that it has not learned from, and where it is most surprised."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from histree.adapters.logs.held_out import Holdout, threshold
from histree.adapters.logs.matching import Matcher
from histree.adapters.logs.own_reader import Run
from histree.adapters.logs.reader import Log, log_of
from histree.engine.errors import InputError
from histree.engine.learner import Learner
from histree.engine.model.model import Model
from histree.engine.words.labels import quoted
from histree.judging.ends import ends_of
from histree.judging.episodes import Episode
from histree.judging.scorer import Scorer, Surprise
from histree.loading import load
from histree.report.numbers import counted

__all__ = ["Episode", "Score", "Surprise", "score"]


@dataclass(frozen=True)
class Score:
    steps: int
    bits: float  # of the responses, and not of how episodes end
    gaps: int  # rows with an empty cell, which are not scored
    unseen: int  # steps whose action or response the model does not know
    surprises: tuple[Surprise, ...]  # the greatest first
    ends: tuple[Episode, ...] = ()  # the episodes whose ends surprise most, likewise
    episodes: tuple[Episode, ...] = ()  # all of them, if they were asked for
    threshold: float | None = None

    @property
    def bits_per_step(self) -> float:
        return self.bits / self.steps

    @property
    def alarms(self) -> tuple[Episode, ...]:
        """The episodes whose worst step is over the threshold."""
        return tuple(each for each in self.episodes if self.threshold is not None and each.worst > self.threshold)


def score(
    model: Model | Learner | str | os.PathLike[str],
    log: Any = None,
    /,
    *,
    responses: Any = None,
    actions: Any = None,
    episodes: Any = None,
    response: str | None = None,
    action: str | Literal[False] | None = None,
    episode: str | Sequence[str] | Literal[False] | None = None,
    time: str | Literal[False] | None = None,
    time_format: str | None = None,
    format: str | None = None,
    case: str | None = None,
    numbers: str | None = None,
    totals: str | None = None,
    missing: Sequence[Any] = (),
    encoding: str | None = None,
    top: int = 10,
    distinct: bool = False,
    by: Literal["episode"] | None = None,
    false_alarms: float | None = None,
    normal: Any = None,
) -> Score:
    """The model's loss on a log, given as to `fit`, and the `top` most surprising steps. The model learns nothing.

    With `distinct`, each pair of an action and a response is listed once, at its most surprising step.
    `by="episode"` gives each episode's totals. So does `false_alarms`, with a threshold that so great a share of normal
    episodes would pass. That is set on the log `normal`, or else on the episodes that `fit` held out.
    """
    source = log_of(
        log, responses, actions, episodes, episode, missing, response=response, action=action, time=time,
        time_format=time_format, format=format, case=case, numbers=numbers, totals=totals, encoding=encoding,
    )  # fmt: skip
    if isinstance(model, str | os.PathLike):
        model = load(model)
    if isinstance(model, Learner):
        model = model.model()
    if not isinstance(model, Model):
        raise InputError(f"score takes a model or its file's name first, and then the log. It got {quoted(model)}.")
    if not isinstance(top, int) or top < 0:
        raise InputError(f"top is {quoted(top)}. Give a whole number, 0 or more.")
    if by not in (None, "episode"):
        raise InputError(f'by is {quoted(by)}. Give "episode", or leave it out.')
    usual = None if normal is None else Log(normal, source.layout)
    level = alarm_level(model, false_alarms, usual)
    result = score_log(model, source, top, distinct, by_episode=by is not None, level=level)
    for log_read in filter(None, (usual, source)):
        for message in log_read.reading.notices:
            warnings.warn(message, stacklevel=2)
    return result


def alarm_level(model: Model, false_alarms: float | None, normal: Log | None) -> float | None:
    if false_alarms is None:
        if normal is not None:
            raise InputError("--normal sets the threshold for a rate of false alarms. Give that with --false-alarms.")
        return None
    if not isinstance(false_alarms, int | float) or not 0 < false_alarms < 1:
        raise InputError(f"The rate of false alarms is {quoted(false_alarms)}. Give a share, such as 0.01.")
    if normal is not None:
        worst = _read(Scorer(model, 0, by_episode=True), model, normal, by_episode=True).worst_steps()
        return threshold(worst, len(worst), false_alarms)
    if (held := Holdout.in_note(model.note, model.steps)) is None:
        raise InputError(
            "A threshold is set on normal episodes that the model has not learned from. "
            "Give a log of them with --normal, or fit the model with --holdout."
        )
    return threshold(held.worst, held.episodes, false_alarms)


def score_log(
    model: Model,
    log: Log,
    top: int,
    distinct: bool,
    on_batch: Callable[[int], None] = lambda steps: None,
    *,
    by_episode: bool = False,
    level: float | None = None,
) -> Score:
    by_episode = by_episode or level is not None
    scorer = _read(Scorer(model, top, distinct, by_episode=by_episode), model, log, by_episode, on_batch)
    if scorer.unseen > scorer.steps / 2:
        log.reading.warnings.append(
            f"{scorer.unseen:,} of the {counted(scorer.steps, 'step')} of {log.reading.name} had a label that the "
            f"model does not know. Check that it was read rightly: {log.reading.description or 'as given'}."
        )
    if by_episode and ends_of(model) is None:
        log.reading.warnings.append("The model never saw an episode end, so ends cost nothing. Fit it with --episode.")
    found = Score(scorer.steps, scorer.bits, log.reading.gaps, scorer.unseen, tuple(scorer.surprises))
    return replace(found, ends=tuple(scorer.ends), episodes=tuple(scorer.episodes()), threshold=level)


def _read(
    scorer: Scorer, model: Model, log: Log, by_episode: bool, on_batch: Callable[[int], None] = lambda steps: None
) -> Scorer:
    matcher = None
    for part in log.read(model, naming=by_episode):
        if isinstance(part, Run):
            scorer.end_log(ended=False)
            continue
        matcher = matcher or Matcher(model.actions, model.responses, log.reading)
        scorer.add(matcher.match(part))
        on_batch(scorer.steps)
    scorer.end_log(ended=not log.reading.own)
    if not scorer.steps:
        raise log.reading.no_steps()
    if by_episode and not scorer.episode_count:
        raise InputError(
            f"{log.reading.name} has no episodes to score. Name their column with --episode, or use --episode line."
        )
    return scorer
