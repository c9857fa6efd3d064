"""Worlds by policies by seeds, in one call."""

from histree.comparing.results import Comparison
from histree.comparing.sweep import compare
from histree.comparing.truth import Probes

__all__ = ["Comparison", "Probes", "compare"]
