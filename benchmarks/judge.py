"""The judge: worlds with known truth and the published baselines, kept in a folder beside the project."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType

FOLDER = Path("../shared/judge")


def judge_module(name: str, folder: Path = FOLDER) -> ModuleType | None:
    """One of the judge's modules, or None, with a line that says so, where the folder is absent."""
    if not (folder / f"{name}.py").exists():
        print(f"No judge in {folder}: these figures are left out.")
        return None
    sys.path.insert(0, str(folder))
    return importlib.import_module(name)
