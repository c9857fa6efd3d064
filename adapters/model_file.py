"""Model files: a learner or its model, saved and loaded."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeVar

from histree.adapters.files import atomic_write
from histree.engine.errors import InputError, ModelFileError
from histree.engine.learner import Learner
from histree.engine.model.model import Model
from histree.engine.words.labels import quoted

AnyLearner = TypeVar("AnyLearner", bound=Learner)


def load_as(kind: type[AnyLearner], path: str | os.PathLike[str]) -> AnyLearner:
    try:
        return kind.from_bytes(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except ModelFileError as error:
        raise ModelFileError(f"{path}: {error}") from None


def save(learner: Learner | Model, path: str | os.PathLike[str]) -> None:
    """Write a learner or a model to a file, replacing it in one step. `load` opens either as a learner."""
    if not isinstance(learner, Learner | Model):
        raise InputError(f"save takes a Learner or a Model first, and then the path. It got {quoted(learner)}.")
    atomic_write(path, *learner.to_pieces())
