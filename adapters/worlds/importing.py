"""Finds the user's own object from `MODULE:NAME`."""

from __future__ import annotations

import importlib
import os
import sys
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from histree.engine.errors import EnvironmentFailure, InputError
from histree.engine.words.labels import quoted


def import_object(spec: str) -> Any:
    return import_from(spec)[1]


def import_from(spec: str) -> tuple[ModuleType, Any]:
    """The module and the object. MODULE is a dotted name, looked for in the current folder too, or a path to a file."""
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise InputError(f"{quoted(spec)} must have the form MODULE:NAME, such as my_world:Door.")
    folder, module_name = (Path(where).parent, Path(where).stem) if where.endswith(".py") else (Path(), where)
    if (search := os.path.abspath(folder)) not in sys.path:
        sys.path.insert(0, search)
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        missing = isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}.")
        if missing or module_name.startswith("."):
            raise InputError(f"There is no module {quoted(module_name)} in {search}, and none is installed.") from None
        raise EnvironmentFailure(f"Importing {module_name} raised {type(error).__name__}: {error}") from error
    origin = getattr(module, "__file__", None)
    if where.endswith(".py") and not (origin and Path(origin).resolve() == Path(where).resolve()):
        raise InputError(f"{where} cannot be imported: the name {module_name} means {module}. Check or rename it.")
    try:
        return module, attrgetter(name)(module)
    except AttributeError:
        raise InputError(f"There is no {quoted(name)} in {origin or module_name}.") from None
