"""Compiles the engine with mypyc. Where no C compiler works, the same source installs as it is."""

import os
import sys
from pathlib import Path

from mypyc.build import mypycify
from setuptools import setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

# Enums, dataclasses and the classes that users extend or inspect gain nothing from compiling.
INTERPRETED = {"__init__.py", "errors.py", "labels.py", "model.py", "options.py", "summary.py"}
INTERPRETED |= {
    "conversion.py",
    "encoding.py",
    "policy_tree.py",
    "tree_model.py",
    "views.py",
}  # of engine/learners/paper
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


sources = sorted(str("histree" / path) for path in Path("engine").rglob("*.py") if path.name not in INTERPRETED)
extensions = mypycify(["--follow-imports=silent", *sources], group_name="histree.engine.compiled", debug_level="0")
for extension in extensions:
    extension.extra_compile_args = extension.extra_compile_args + ([] if os.name == "nt" else FLAGS)
setup(ext_modules=extensions, cmdclass={"build_ext": BuildAllOrNothing})
