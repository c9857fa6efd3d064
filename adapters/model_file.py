"""Model files: a learner, saved and loaded."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TypeVar

from histree.adapters.files import atomic_write
from histree.engine.errors import InputError, ModelFileError
from histree.engine.learner import Learner

AnyLearner = TypeVar("AnyLearner", bound=Learner)


def load_as(kind: type[AnyLearner], path: str | os.PathLike[str]) -> AnyLearner:
    try:
        return kind.from_bytes(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except ModelFileError as error:
        raise ModelFileError(f"{path}: {error}") from None


def save(learner: Learner, path: str | os.PathLike[str]) -> None:
    """Write a learner to a file, replacing it in one step."""
    if not isinstance(learner, Learner):
        raise InputError(
            f"Only a Learner can be saved, not a {type(learner).__name__}. "
            "Give explore or fit the option out=FILE, or a learner=... of your own."
        )
    atomic_write(path, learner.to_bytes())
