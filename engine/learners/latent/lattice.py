"""The forward and backward passes of Baum and Welch, over one stretch of events at a time."""

from __future__ import annotations

from typing import Final, final

from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.evidence.events import GAP, START, action_of, response_of
from histree.engine.learners.latent.hmm import Hmm
from histree.engine.learners.latent.reading import Reading
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.vectors import floats, integers

LONGEST: Final = 256  # steps. The backward pass sees no further, which costs little where states mix sooner
_BEAM: Final = 1e-4  # states less likely than this are dropped, which is what makes a sparse model quick


@final
class Lattice:
    """Row t of `beliefs` is the belief before step t of the latest stretch."""

    def __init__(self, hmm: Hmm) -> None:
        self.hmm = hmm
        self.width = hmm.states + 1
        self.counts = floats(hmm.size())
        self.bits = 0.0
        self.steps: i64 = 0  # that `bits` are for
        self.work: i64 = 0  # in links and states that were visited
        self.length: i64 = 0
        self.beliefs = floats((LONGEST + 1) * self.width)
        self.actions, self.responses = integers(LONGEST), integers(LONGEST)
        self.scales = floats(LONGEST)
        self._later, self._earlier = floats(self.width), floats(self.width)

    def forward(self, reading: Reading, longest: i64) -> None:
        """Filter the next stretch. Unless it begins with a start or a gap, it goes on from the last."""
        hmm, width, beliefs, events = self.hmm, self.width, self.beliefs, reading.events
        opening = action_of(events[reading.index])
        for state in range(width):
            if opening == START:
                beliefs[state] = 1.0 if state == hmm.states else 0.0
            elif opening == GAP or self.length == 0:
                beliefs[state] = 0.0 if state == hmm.states else hmm.occupancy[state]
            else:
                beliefs[state] = beliefs[self.length * width + state]
        reading.index += 1 if opening == GAP else 0
        length: i64 = 0
        likelihood = 1.0
        while length < longest and reading.index < len(events):
            action = action_of(events[reading.index])
            if action >= GAP and (length > 0 or opening == GAP):
                break
            response = min(response_of(events[reading.index]), hmm.responses)
            probability = hmm.advance(beliefs, length * width, (length + 1) * width, action, response, _BEAM)
            self.actions[length], self.responses[length], self.scales[length] = action, response, 1.0 / probability
            if action != START:
                self.steps += 1
                likelihood *= probability
                if likelihood < 1e-200:
                    self.bits -= log2(likelihood)
                    likelihood = 1.0
            reading.index += 1
            length += 1
        self.bits -= log2(likelihood)
        self.length = length
        self.work += (length + 1) * width * 2

    def backward(self) -> None:
        """Add the latest stretch's expected counts. States that the filter dropped are passed over."""
        hmm, width, beliefs, counts = self.hmm, self.width, self.beliefs, self.counts
        states, begins, targets, weights, entries = hmm.states, hmm.begins, hmm.targets, hmm.weights, hmm.entries
        later, earlier = self._later, self._earlier
        for state in range(width):
            later[state] = 1.0
        work: i64 = 0
        for step in range(self.length - 1, -1, -1):
            action, response, scale = self.actions[step], self.responses[step], self.scales[step]
            astray = 0.0
            row = response * states
            for state in range(states):
                astray += entries[row + state] * later[state]
            row = response * hmm.links
            for state in range(width):
                belief = beliefs[step * width + state] * scale
                onward = 0.0
                if belief > 0.0:
                    cell = hmm.cell(state, action)
                    onward = hmm.escapes[cell] * astray
                    for link in range(begins[cell], begins[cell + 1]):
                        way = weights[row + link] * later[targets[link]]
                        onward += way
                        counts[row + link] += belief * way
                    work += 8 + 2 * (begins[cell + 1] - begins[cell])
                earlier[state] = onward * scale
            later, earlier = earlier, later
        self.work += work + self.length * width

    def dump(self) -> Fields:
        at = self.length * self.width
        latest = None if self.length == 0 else packed(self.beliefs[at : at + self.width])
        return {"counts": packed(self.counts), "bits": self.bits, "steps": self.steps, "latest": latest}

    def restore(self, saved: Saved) -> None:
        self.counts = saved.floats("counts", len(self.counts), 0.0, 1e18)
        self.bits, self.steps = saved.number("bits", -1e3), saved.integer("steps")
        if saved.has("latest"):
            latest = saved.floats("latest", self.width, 0.0, 2.0)
            require(sum(latest) > 0.5, "belief")
            self.length = 1
            for state in range(self.width):
                self.beliefs[self.width + state] = latest[state]
