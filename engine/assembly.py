"""Which modeller and which policy the options ask for, and each part's share of the memory."""

from __future__ import annotations

from mypy_extensions import i64

from histree.engine.chance import Chance
from histree.engine.evidence.window import Window
from histree.engine.explore.curious import CuriousPolicy
from histree.engine.explore.uniform import RandomPolicy
from histree.engine.learners.mixture import DefaultModeller
from histree.engine.learners.paper.policies import PaperPolicy
from histree.engine.learners.paper.preset import PaperModeller
from histree.engine.learners.parts import Modeller, Policy
from histree.engine.options import PAPER_POLICIES, Options
from histree.engine.words.alphabets import Alphabets

# The shares sum to about a quarter. The rest is room for arrays that double, for a snapshot and for saving.


def new_window(options: Options) -> Window:
    return Window(options.memory // 64)


def new_modeller(options: Options, alphabets: Alphabets, window: Window, one_action: bool) -> Modeller:
    budget: i64 = options.memory // 8
    if options.preset == "paper":
        return PaperModeller(alphabets, options.depth, options.threshold or 0.0, budget)
    return DefaultModeller(alphabets, window, options.depth, one_action, budget, options.seed)


def new_policy(options: Options, alphabets: Alphabets, window: Window, modeller: Modeller, chance: Chance) -> Policy:
    if options.policy == "random":
        return RandomPolicy(chance)
    if options.policy in PAPER_POLICIES and isinstance(modeller, PaperModeller):
        return PaperPolicy(modeller.observed, chance, options.policy == "counterfactual", options.memory // 10)
    guide = modeller if isinstance(modeller, DefaultModeller) else None
    return CuriousPolicy(alphabets, window, guide, chance, options.resettable, options.memory // 24)
