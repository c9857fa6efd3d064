"""How often a context's searches are repeated."""

from typing import Final

from mypy_extensions import i64

EVERY_VISIT_BELOW: Final = 128
FEW_RESPONSES: Final = 32  # a context that has seen more is searched less often, since each search takes longer


def stride(visits: i64) -> i64:
    """The visits from one search to the next: 1 at first, and never more than a 64th of the visits so far."""
    gap: i64 = 1
    while gap * EVERY_VISIT_BELOW <= visits:
        gap *= 2
    return gap


def is_due(visits: i64) -> bool:
    return visits & (stride(visits) - 1) == 0
