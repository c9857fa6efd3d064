"""What only some machines have. CI has it all, and skips nothing."""

import os
import shutil
from importlib.util import find_spec

import pytest


def need(program=None, module=None):
    if (program and not shutil.which(program)) or (module and not find_spec(module)):
        (pytest.fail if os.environ.get("HISTREE_SKIP_NOTHING") else pytest.skip)(
            f"{program or module} is not installed"
        )
