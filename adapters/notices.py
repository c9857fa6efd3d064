"""What the user should know, such as what was assumed about an input that did not say."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Notice(UserWarning):
    """A warning in Python, and a line on standard error from the command line."""


def notice(what: str) -> None:
    warnings.warn(what, Notice, stacklevel=2)


@contextmanager
def reporting_assumptions(report: Callable[[str], None]) -> Iterator[None]:
    """Hand each one, once, to a function. Other warnings are shown as before."""
    with warnings.catch_warnings(action="default", category=Notice):
        show = warnings.showwarning

        def divert(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
            report(str(message)) if category is Notice else show(message, category, *place, **more)

        warnings.showwarning = divert
        yield
