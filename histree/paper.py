"""The objects of van Maanen's two papers, for holding against the text. See docs/theory.md."""

from histree.engine.learners.paper.conversion import convert
from histree.engine.learners.paper.policy_tree import PolicyTree
from histree.engine.learners.paper.tree_model import TreeModel
from histree.engine.learners.paper.views import (
    Gain,
    Lengths,
    best_weights,
    counterfactuals,
    expected,
    lengths,
    observed,
    policy_tree,
    quick_gain,
    quick_gains,
)

__all__ = [
    "Gain",
    "Lengths",
    "PolicyTree",
    "TreeModel",
    "best_weights",
    "convert",
    "counterfactuals",
    "expected",
    "lengths",
    "observed",
    "policy_tree",
    "quick_gain",
    "quick_gains",
]
