"""The time and memory that processes use."""

from __future__ import annotations

import resource
import sys
from collections.abc import Callable
from multiprocessing import get_context
from typing import Any

RSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10


def children_seconds() -> float:
    """The CPU time of the children that this process has waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / RSS_PER_MEGABYTE


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a process of its own, so that its peak memory is its own."""
    with get_context("forkserver").Pool(1) as pool:
        return pool.apply(function, arguments)
