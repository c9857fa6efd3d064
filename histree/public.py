"""The engine's classes as a user gets them: their models can show themselves, of which the engine knows nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from histree.engine import bit_engine, learner
from histree.engine.model import model

if TYPE_CHECKING:
    from histree.adapters.logs.held_out import Holdout


class Model(model.Model):
    """What was known at one moment. It never changes. `print` gives a screenful, and a notebook shows the page."""

    __slots__ = ()

    @property
    def holdout(self) -> Holdout | None:
        """How it did on the episodes that `fit` set aside, unless it has learned more since."""
        from histree.adapters.logs.held_out import Holdout

        return Holdout.in_note(self.note, self.steps)

    def to_gym(self, reward: Callable[[Any, Any], float] = lambda action, response: 0.0) -> Any:
        """A `gymnasium.Env` that plays the machine, and pays `reward(action, response)`."""
        from histree.adapters.worlds.as_gym import ModelEnv

        return ModelEnv(self, reward)

    # The reports are imported on first use, so that `import histree` stays quick.
    def __str__(self) -> str:
        from histree.report.text import text_report

        return text_report(self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from histree.report.page import notebook_report

        return notebook_report(self)


class Learner(learner.Learner):
    """Chooses actions and learns from responses. A call that raises `InputError` has changed nothing.

    An alphabet of None is open: its labels are numbered as they appear.
    """

    def model(self) -> Model:
        """What is known now. It never changes, and taking it does not change the run."""
        return Model(self._knowledge())


class Engine(bit_engine.Engine):
    """The learner in bits. Takes the options of `Learner`. In its model, a word's label is its string of bits."""

    def model(self) -> Model:
        return Model(self._learner._knowledge())
