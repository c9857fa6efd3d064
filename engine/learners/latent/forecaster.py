"""Prediction by a hidden Markov model that learns no more."""

from __future__ import annotations

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.position import Position
from histree.engine.learners.latent.decoding import counted_machine
from histree.engine.learners.latent.filter import Filter
from histree.engine.learners.latent.hmm import Hmm
from histree.engine.learners.latent.moves import widened
from histree.engine.model.forecaster import Forecaster
from histree.engine.model.machine import Machine
from histree.engine.saving.fields import Fields
from histree.engine.vectors import floats
from histree.engine.words.alphabets import Alphabets


@final
class LatentForecaster(Forecaster):
    def __init__(self, hmm: Hmm, lead: float, saving: float, like: Filter | None = None) -> None:
        super().__init__()
        self.lead, self.saving = lead, saving
        self._hmm = hmm
        self._filter = Filter(hmm) if like is None else like.copy()

    def reader(self) -> Forecaster:
        return LatentForecaster(self._hmm, self.lead, self.saving, self._filter)

    def advance(self, action: i64, response: i64) -> None:
        self._filter.take(action, response, 0.0)

    def forecast(self, position: Position, action: i64, responses: vec[i64], fallback: vec[float]) -> vec[float]:
        law = floats(len(responses))
        for index in range(len(responses)):
            law[index] = self._filter.probability(action, responses[index], fallback[index])
        return law

    def machine(self, archive: Archive, alphabets: Alphabets) -> Machine | None:
        machine = counted_machine(widened(self._hmm, alphabets.actions, alphabets.responses), archive)
        machine.is_latent = True
        return machine

    def dump(self) -> Fields:
        return {"hmm": self._hmm.dump(), "lead": self.lead, "saving": self.saving}
