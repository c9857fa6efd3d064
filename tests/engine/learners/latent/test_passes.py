"""The passes over the evidence, against sums over every path of states."""

import itertools
import math
import random

import numpy as np
import pytest
from librt.vecs import vec

from histree.engine.evidence.archive import Archive
from histree.engine.evidence.events import NO_RESPONSE, START, pack_event
from histree.engine.learners.latent.lattice import Lattice
from histree.engine.learners.latent.merging import Merging
from histree.engine.learners.latent.moves import first_guess
from histree.engine.learners.latent.reading import Reading, Sample


def sample_of(events):
    archive = Archive(2**30, 4096)
    for action, response in events:
        archive.add(pack_event(action, response, 0, 0))
    return Sample(archive, 1)


@pytest.mark.parametrize("by_arrival", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_and_the_expected_counts_are_those_of_all_paths(seed, by_arrival):
    chance, guess = random.Random(seed), first_guess(2, 3, by_arrival, 10_000)
    hmm = guess.with_counts(vec[float]([1 + 9 * chance.random() for _ in range(guess.size())]), False)
    steps = [(chance.randrange(2), chance.randrange(3)) for _ in range(5)]
    lattice, reading = Lattice(hmm), Reading(sample_of(steps))
    assert reading.has_more()
    lattice.forward(reading, 256)
    lattice.backward()
    total, counts = 0.0, np.zeros(hmm.size())
    for path in itertools.product(range(3), repeat=6):
        weight, shares = hmm.occupancy[path[0]], np.zeros(hmm.size())
        for (action, response), (state, after) in zip(steps, itertools.pairwise(path), strict=True):
            cell = hmm.cell(state, action)
            entry = response * hmm.links + hmm.begins[cell] + after
            either = hmm.weights[entry] + hmm.escapes[cell] * hmm.entries[response * 3 + after]
            weight *= either
            shares[entry] += hmm.weights[entry] / either
        total += weight
        counts += weight * shares
    assert lattice.bits == pytest.approx(-math.log2(total))
    assert list(lattice.counts) == pytest.approx(counts / total)


@pytest.mark.parametrize("seed", range(3))
def test_merging_alone_finds_a_deterministic_automaton(seed, make):
    world, events = make["strings"](10, 4, 1, seed), [(START, NO_RESPONSE)]
    for action, response in world.walk(40_000, 0):
        events += [(action, response), *[(START, NO_RESPONSE)] * (response == world.end)]
    reached = {0}
    for _ in range(10):
        reached |= set(world.table[0, :, list(reached)].sum((0, 1)).nonzero()[0])
    merging = Merging(sample_of(events), 1, 5, 2**17)
    while merging.result is None:
        merging.step()
    assert len(reached) <= merging.result.states <= len(reached) + 2  # with the state after the end
    assert merging.result.steps() == pytest.approx(40_000, rel=0.01)  # less the episodes that chunks cut
