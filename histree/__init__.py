"""Explore a black box, and get a small model that a person can read.

`explore` experiments on an environment, `fit` learns from a log, and `Learner` is for a loop of your own.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from histree.adapters.environment import Environment, Step
from histree.engine.errors import EnvironmentFailure, HistreeError, InputError, ModelFileError
from histree.engine.model.contexts import Context
from histree.engine.model.state_machine import StateMachine, Transition
from histree.engine.words.codes import Code, Word
from histree.engine.words.labels import ANY, NOTHING, RESET, UNSEEN
from histree.public import Engine, Learner, Model
from histree.report.formats import render
from histree.version import VERSION

__version__ = VERSION

# These load on first use, so that a host which only embeds the learner imports no file reader or driver.
_LAZY = {
    "Conversation": ("histree.run.conversation", "Conversation"),
    "Session": ("histree.run.session", "Session"),
    "compare": ("histree.comparing", "compare"),
    "diff": ("histree.asking.diffing", "diff"),
    "explore": ("histree.exploring", "explore"),
    "explore_stream": ("histree.run.trio_driver", "explore_stream"),
    "fit": ("histree.fitting", "fit"),
    "load": ("histree.loading", "load"),
    "load_machine": ("histree.asking.machines", "load_machine"),
    "paper": ("histree.paper", ""),
    "plan": ("histree.asking.planning", "plan"),
    "save": ("histree.adapters.model_file", "save"),
    "score": ("histree.scoring", "score"),
    "serve": ("histree.adapters.serving", "serve"),
    "world": ("histree.adapters.worlds.resolve", "open_world"),
}

if TYPE_CHECKING:
    from histree import paper
    from histree.adapters.model_file import save
    from histree.adapters.serving import serve
    from histree.adapters.worlds.resolve import open_world as world
    from histree.asking.diffing import diff
    from histree.asking.machines import load_machine
    from histree.asking.planning import plan
    from histree.comparing import compare
    from histree.exploring import explore
    from histree.fitting import fit
    from histree.loading import load
    from histree.run.conversation import Conversation
    from histree.run.session import Session
    from histree.run.trio_driver import explore_stream
    from histree.scoring import score
else:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'histree' has no attribute {name!r}")
        module, attribute = _LAZY[name]
        value = globals()[name] = getattr(import_module(module), attribute) if attribute else import_module(module)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__all__ = [
    "ANY",
    "NOTHING",
    "RESET",
    "UNSEEN",
    "Code",
    "Context",
    "Conversation",
    "Engine",
    "Environment",
    "EnvironmentFailure",
    "HistreeError",
    "InputError",
    "Learner",
    "Model",
    "ModelFileError",
    "Session",
    "StateMachine",
    "Step",
    "Transition",
    "Word",
    "compare",
    "diff",
    "explore",
    "explore_stream",
    "fit",
    "load",
    "load_machine",
    "paper",
    "plan",
    "render",
    "save",
    "score",
    "serve",
    "world",
]
