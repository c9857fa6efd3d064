"""Which learners and which policy the options ask for, and each one's share of the memory."""

from __future__ import annotations

from typing import Any

from histree.engine.chance import Chance
from histree.engine.evidence.evidence import Evidence
from histree.engine.explore.curious import CuriousPolicy
from histree.engine.explore.policy import Policy
from histree.engine.explore.uniform import RandomPolicy
from histree.engine.learners.exact.learner import ExactLearner
from histree.engine.learners.far.learner import FarLearner
from histree.engine.learners.latent.learner import LatentLearner
from histree.engine.learners.mdl.learner import MdlLearner
from histree.engine.learners.mixture import Mixture
from histree.engine.learners.modeller import Modeller
from histree.engine.learners.paper.preset import PaperModeller
from histree.engine.learners.tree.learner import TreeLearner
from histree.engine.options import Options
from histree.engine.record import Record
from histree.engine.words.alphabets import Alphabets

# With the evidence's, the shares sum to about a half. The rest is room for arrays that double, a snapshot and a save.


class Reading:
    """Makes the learners that look inside the responses. `labels` is the list of those, which grows."""

    def __init__(self, labels: list[Any]) -> None:
        self.labels = labels

    def learners(self, record: Record, alphabets: Alphabets, evidence: Evidence) -> list[Modeller]:
        return [self.far_learner(record, alphabets, evidence)]

    def far_learner(self, record: Record, alphabets: Alphabets, evidence: Evidence) -> FarLearner:
        return FarLearner(record, alphabets, evidence, self.labels, record.options.memory // 32)


def new_mixture(record: Record, alphabets: Alphabets, evidence: Evidence, reading: Reading) -> Mixture:
    options = record.options
    if options.preset == "paper":
        paper = PaperModeller(alphabets, options.depth, options.threshold or 0.0, options.memory // 8)
        return Mixture(evidence, paper, [])
    trees = TreeLearner(alphabets, evidence.window, options.depth, record.one_action, options.memory // 8)
    others: list[Modeller] = []
    if options.depth > 0 and options.preset != "tree":  # the others may remember any length of past
        others.append(MdlLearner(alphabets, evidence, options.memory // 16, options.seed))
        others.append(LatentLearner(record, alphabets, evidence, options.memory // 16))
        others.append(ExactLearner(record, alphabets, evidence, options.memory // 6))
        others += reading.learners(record, alphabets, evidence)
    return Mixture(evidence, trees, others)


def new_policy(options: Options, alphabets: Alphabets, evidence: Evidence, mixture: Mixture, chance: Chance) -> Policy:
    if options.policy == "random":
        return RandomPolicy(chance)
    for modeller in mixture.modellers:
        own = modeller.policy(options, chance)
        if own is not None:
            return own
    return new_curiosity(options, alphabets, evidence, mixture, chance)


def new_curiosity(
    options: Options, alphabets: Alphabets, evidence: Evidence, mixture: Mixture, chance: Chance
) -> CuriousPolicy:
    return CuriousPolicy(alphabets, evidence.window, mixture, chance, options.resettable, options.memory // 24)
