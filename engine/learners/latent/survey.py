"""What one pass says of each small change: merging two states, dropping a link or a response, adding a link.

Each is judged by how the likelihood would move at each step, with the rest of the model held still.
"""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.learners.latent.hmm import Hmm
from histree.engine.learners.latent.lattice import Lattice
from histree.engine.saving.fields import Fields, Saved, packed
from histree.engine.vectors import floats

_WORST: Final = 1e-3  # the least factor for one step, since a changed model would find another way
_TELLING: Final = 0.01  # a state that is less likely at a step moves no figure much
_SMALL: Final = 1e-150
_LARGE: Final = 1e150


@final
class Survey:
    """Each figure is a product of factors on the likelihood."""

    def __init__(self, hmm: Hmm) -> None:
        self.hmm = hmm
        self.merging = floats(hmm.states * hmm.states, 1.0)  # by the state that was believed, and the other
        self.dropping = floats(hmm.links, 1.0)
        self.adding = floats(hmm.cell_count() * hmm.states, 1.0)
        self.certainty = floats((hmm.responses + 1) * hmm.emitter_count)  # the sum of the squared posteriors
        self._arrivals = floats((hmm.responses + 1) * hmm.states, 1.0)  # the response's probability, on a new link
        for response in range(hmm.responses):
            for state in range(hmm.states):
                self._arrivals[response * hmm.states + state] = hmm.arrival(state, response)
        self._later, self._earlier = floats(hmm.states + 1), floats(hmm.states + 1)
        self._ways = floats(hmm.states)
        self._before = floats(hmm.states)

    def trial_share(self, cell: i64) -> float:
        """The probability that a new link is tried with: the least that the cell's steps could show."""
        return 0.5 / math.sqrt(self.hmm.tries[cell] + 10.0)

    def add(self, lattice: Lattice) -> None:
        """A backward pass through all states, since a change may bring in those that the filter dropped."""
        hmm, width, beliefs = self.hmm, lattice.width, lattice.beliefs
        for state in range(width):
            self._later[state] = 1.0
        for step in range(lattice.length - 1, -1, -1):
            action, response = lattice.actions[step], lattice.responses[step]
            total = self._step_back(beliefs, step * width, action, response)
            for state in range(width):
                self._earlier[state] /= total
            for state in range(hmm.states):
                self._later[state] /= total
                self._ways[state] = self._arrivals[response * hmm.states + state] * self._later[state]
            for state in range(width):
                belief = beliefs[step * width + state]
                if belief > _TELLING:
                    self._judge_links(state, belief, action, response)
                    lattice.work += 3 * hmm.states
            if hmm.by_arrival:
                self._judge_arrivals(lattice, step)
            else:
                self._judge_merges(beliefs, step * width, self._earlier)
            self._later, self._earlier = self._earlier, self._later
            lattice.work += 6 * width + hmm.links // hmm.actions

    def _step_back(self, beliefs: vec[float], at: i64, action: i64, response: i64) -> float:
        hmm, later, earlier = self.hmm, self._later, self._earlier
        begins, targets, weights = hmm.begins, hmm.targets, hmm.weights
        astray = 0.0
        for state in range(hmm.states):
            astray += hmm.entries[response * hmm.states + state] * later[state]
        total = 0.0
        row = response * hmm.links
        is_start = beliefs[at + hmm.states] > 0.0
        for state in range(hmm.states + 1):
            onward = 0.0
            if is_start == (state == hmm.states):
                cell = hmm.cell(state, action)
                onward = hmm.escapes[cell] * astray
                for link in range(begins[cell], begins[cell + 1]):
                    onward += weights[row + link] * later[targets[link]]
            earlier[state] = onward
            total += beliefs[at + state] * onward
        return total

    def _judge_links(self, state: i64, belief: float, action: i64, response: i64) -> None:
        hmm, adding, ways = self.hmm, self.adding, self._ways
        cell = hmm.cell(state, action)
        posterior = belief * self._earlier[state]
        for link in range(hmm.begins[cell], hmm.begins[cell + 1]):
            taken = belief * hmm.weights[response * hmm.links + link] * self._later[hmm.targets[link]]
            share = min(hmm.uses[link] / hmm.tries[cell], 0.999)
            factor = max(1.0 - (taken - posterior * share) / (1.0 - share), _WORST)
            self.dropping[link] = _bounded(self.dropping[link] * factor)
            if not hmm.by_arrival:
                self.certainty[response * hmm.links + link] += taken * taken
        share = self.trial_share(cell)
        kept, gained = 1.0 - share * posterior, share * belief
        row = cell * hmm.states
        for target in range(hmm.states):
            adding[row + target] = _bounded(adding[row + target] * (kept + gained * ways[target]))

    def _judge_arrivals(self, lattice: Lattice, step: i64) -> None:
        """Where states emit, a merge pools their responses too, so it is judged before the response is taken in."""
        hmm, before, ways = self.hmm, self._before, self._ways
        action, response = lattice.actions[step], lattice.responses[step]
        for state in range(hmm.states):
            before[state] = 0.0
        silent = hmm.responses * hmm.links
        for state in range(lattice.width):
            belief = lattice.beliefs[step * lattice.width + state]
            if belief > 0.0:
                cell = hmm.cell(state, action)
                for link in range(hmm.begins[cell], hmm.begins[cell + 1]):
                    before[hmm.targets[link]] += belief * hmm.weights[silent + link]
        for state in range(hmm.states):
            posterior = before[state] * ways[state]
            self.certainty[response * hmm.states + state] += posterior * posterior
        self._judge_merges(before, 0, ways)

    def _judge_merges(self, beliefs: vec[float], at: i64, futures: vec[float]) -> None:
        states, occupancy, merging = self.hmm.states, self.hmm.occupancy, self.merging
        for state in range(states):
            belief, own, future = beliefs[at + state], occupancy[state], futures[state]
            if belief > _TELLING:
                for other in range(states):
                    theirs = beliefs[at + other]
                    if theirs < belief or (theirs == belief and other > state):  # so each pair has a step once
                        shift = (belief * occupancy[other] - theirs * own) / (own + occupancy[other])
                        factor = max(1.0 + shift * (futures[other] - future), _WORST)
                        merging[state * states + other] = _bounded(merging[state * states + other] * factor)

    def dump(self) -> Fields:
        return {
            "merging": packed(self.merging),
            "dropping": packed(self.dropping),
            "adding": packed(self.adding),
            "certainty": packed(self.certainty),
        }

    def restore(self, saved: Saved) -> None:
        self.merging = saved.floats("merging", len(self.merging), _SMALL, _LARGE)
        self.dropping = saved.floats("dropping", len(self.dropping), _SMALL, _LARGE)
        self.adding = saved.floats("adding", len(self.adding), _SMALL, _LARGE)
        self.certainty = saved.floats("certainty", len(self.certainty), 0.0, 1e18)


def _bounded(product: float) -> float:
    return _SMALL if product < _SMALL else _LARGE if product > _LARGE else product
