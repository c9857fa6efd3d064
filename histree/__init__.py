"""Explore a black box, and get a small model that a person can read.

`explore` experiments on an environment, `fit` learns from a log, and `Learner` is for a loop of your own.
"""

from importlib import import_module

from histree.version import VERSION

__version__ = VERSION
TYPE_CHECKING = False  # typing itself is slow to import

# Names load on first use. So a host which only embeds the learner imports no file reader or driver, and the command
# is ready for Ctrl-C at once.
_LAZY = {
    "ANY": ("histree.engine.words.labels", "ANY"),
    "Code": ("histree.engine.words.codes", "Code"),
    "Context": ("histree.engine.model.contexts", "Context"),
    "Conversation": ("histree.run.conversation", "Conversation"),
    "Engine": ("histree.public", "Engine"),
    "Environment": ("histree.adapters.environment", "Environment"),
    "EnvironmentFailure": ("histree.engine.errors", "EnvironmentFailure"),
    "HistreeError": ("histree.engine.errors", "HistreeError"),
    "InputError": ("histree.engine.errors", "InputError"),
    "Learner": ("histree.public", "Learner"),
    "Model": ("histree.public", "Model"),
    "ModelFileError": ("histree.engine.errors", "ModelFileError"),
    "NOISE": ("histree.engine.words.labels", "NOISE"),
    "NOTHING": ("histree.engine.words.labels", "NOTHING"),
    "RESET": ("histree.engine.words.labels", "RESET"),
    "Session": ("histree.run.session", "Session"),
    "StateMachine": ("histree.engine.model.state_machine", "StateMachine"),
    "Step": ("histree.adapters.environment", "Step"),
    "Transition": ("histree.engine.model.state_machine", "Transition"),
    "UNSEEN": ("histree.engine.words.labels", "UNSEEN"),
    "Word": ("histree.engine.words.codes", "Word"),
    "compare": ("histree.comparing", "compare"),
    "diff": ("histree.asking.diffing", "diff"),
    "explore": ("histree.exploring", "explore"),
    "explore_stream": ("histree.run.trio_driver", "explore_stream"),
    "fit": ("histree.fitting", "fit"),
    "load": ("histree.loading", "load"),
    "load_machine": ("histree.asking.machines", "load_machine"),
    "paper": ("histree.paper", ""),
    "plan": ("histree.asking.planning", "plan"),
    "render": ("histree.report.formats", "render"),
    "save": ("histree.adapters.model_file", "save"),
    "score": ("histree.scoring", "score"),
    "serve": ("histree.adapters.serving", "serve"),
    "world": ("histree.adapters.worlds.resolve", "open_world"),
}

if TYPE_CHECKING:
    from histree import paper
    from histree.adapters.environment import Environment, Step
    from histree.adapters.model_file import save
    from histree.adapters.serving import serve
    from histree.adapters.worlds.resolve import open_world as world
    from histree.asking.diffing import diff
    from histree.asking.machines import load_machine
    from histree.asking.planning import plan
    from histree.comparing import compare
    from histree.engine.errors import EnvironmentFailure, HistreeError, InputError, ModelFileError
    from histree.engine.model.contexts import Context
    from histree.engine.model.state_machine import StateMachine, Transition
    from histree.engine.words.codes import Code, Word
    from histree.engine.words.labels import ANY, NOISE, NOTHING, RESET, UNSEEN
    from histree.exploring import explore
    from histree.fitting import fit
    from histree.loading import load
    from histree.public import Engine, Learner, Model
    from histree.report.formats import render
    from histree.run.conversation import Conversation
    from histree.run.session import Session
    from histree.run.trio_driver import explore_stream
    from histree.scoring import score
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'histree' has no attribute {name!r}")
        module, attribute = _LAZY[name]
        value = globals()[name] = getattr(import_module(module), attribute) if attribute else import_module(module)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


__all__ = [
    "ANY",
    "NOISE",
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
