"""Explore a black box, and get a small model that a person can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from histree.adapters.environment import Environment, Step
from histree.engine.errors import EnvironmentFailure, HistreeError, InputError, ModelFileError
from histree.engine.labels import ANY, NOTHING, RESET, UNSEEN

__version__ = "0.1.0"

# These load on first use, so that a host which only embeds the learner imports no file reader or driver.
_LAZY = {
    "Code": ("histree.engine.codes", "Code"),
    "Word": ("histree.engine.codes", "Word"),
    "Engine": ("histree.engine.words", "Engine"),
    "Learner": ("histree.engine.learner", "Learner"),
    "Model": ("histree.engine.model", "Model"),
    "compare": ("histree.comparing", "compare"),
    "explore": ("histree.exploring", "explore"),
    "fit": ("histree.fitting", "fit"),
    "load": ("histree.adapters.model_file", "load"),
    "save": ("histree.adapters.model_file", "save"),
    "score": ("histree.scoring", "score"),
    "serve": ("histree.adapters.serving", "serve"),
    "world": ("histree.adapters.worlds.resolve", "open_world"),
}

__all__ = [
    "ANY",
    "NOTHING",
    "RESET",
    "UNSEEN",
    "Environment",
    "EnvironmentFailure",
    "HistreeError",
    "InputError",
    "ModelFileError",
    "Step",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'histree' has no attribute {name!r}")
        module, attribute = _LAZY[name]
        value = globals()[name] = getattr(import_module(module), attribute)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})
