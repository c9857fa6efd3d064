"""`histree.load`."""

from __future__ import annotations

import os

from histree.adapters.model_file import load_as
from histree.public import Learner


def load(path: str | os.PathLike[str]) -> Learner:
    """The learner that a file holds. It goes on exactly as the one that was saved would."""
    return load_as(Learner, path)
