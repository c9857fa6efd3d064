"""What was assumed about an input that did not say."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Assumption(UserWarning):
    """A warning in Python, and a line on standard error from the command line."""


def assume(what: str) -> None:
    warnings.warn(what, Assumption, stacklevel=2)


@contextmanager
def reporting_assumptions(report: Callable[[str], None]) -> Iterator[None]:
    """Hand each one, once, to a function. Other warnings are shown as before."""
    with warnings.catch_warnings(action="default", category=Assumption):
        show = warnings.showwarning

        def divert(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
            report(str(message)) if category is Assumption else show(message, category, *place, **more)

        warnings.showwarning = divert
        yield
