"""Whether this engine is the compiled one."""

from types import FunctionType
from typing import Final


def _probe() -> None:
    """Compiled, this is no Python function."""


COMPILED: Final = not isinstance(globals()["_probe"], FunctionType)
