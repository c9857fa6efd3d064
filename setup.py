"""Compiles the engine with mypyc. Where no C compiler works, the same source installs as it is.

A module of the engine stays interpreted if one of its lines begins with `# Not compiled:`, and the reason.
Nothing here goes through the links under histree/, which some clones hold as plain files.
"""

import contextlib
import os
import re
import shutil
import sys
from pathlib import Path

from mypyc.build import mypycify
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

TOP_FOLDERS = ["engine", "protocol", "adapters"]  # each is installed inside histree
STAGE = Path("build", "stage")
# The first two let calls between modules inline. The last keeps arithmetic equal to the interpreter's, bit for bit.
FLAGS = ["-fvisibility=hidden", "-fno-semantic-interposition", "-ffp-contract=off"]


class BuildAllOrNothing(build_ext):
    def run(self) -> None:
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError) as error:
            print(f"histree: the engine was not compiled, and will run slowly: {error}", file=sys.stderr)
            for output in self.get_outputs():
                Path(output).unlink(missing_ok=True)
            self.extensions = []


def is_compiled(module: Path) -> bool:
    return module.name != "__init__.py" and not re.search(rb"^# Not compiled:", module.read_bytes(), re.MULTILINE)


def compiled_engine() -> list[Extension]:
    """mypyc names a module by its path, so it is given a copy of the engine that lies inside a package histree."""
    shutil.rmtree(STAGE / "histree", ignore_errors=True)
    shutil.copytree("engine", STAGE / "histree" / "engine", ignore=shutil.ignore_patterns("*.so", "*.pyd", "*.pyc"))
    (STAGE / "histree" / "__init__.py").touch()
    options = ["--follow-imports=silent", f"--config-file={Path('pyproject.toml').resolve()}"]
    with contextlib.chdir(STAGE):
        sources = sorted(map(str, filter(is_compiled, Path("histree").rglob("*.py"))))
        extensions = mypycify([*options, *sources], group_name="histree.engine.compiled", debug_level="0")
    for extension in extensions:
        for paths in "sources", "depends", "include_dirs":
            setattr(extension, paths, [str(STAGE / path) for path in getattr(extension, paths)])
        extension.extra_compile_args = extension.extra_compile_args + ([] if os.name == "nt" else FLAGS)
    return extensions


inner = find_packages(include=[f"{folder}*" for folder in TOP_FOLDERS])
setup(
    packages=sorted({*find_packages(include=["histree*"]), *(f"histree.{package}" for package in inner)}),
    package_dir={"histree": "histree"} | {f"histree.{folder}": folder for folder in TOP_FOLDERS},
    ext_modules=compiled_engine(),
    cmdclass={"build_ext": BuildAllOrNothing},
)
