"""The lengths of P1 section 4, in bits."""

from __future__ import annotations

import math
from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.words.codes import natural_length


def weight_bits(weights: vec[i64]) -> i64:
    """Eq. 14, less the one bit for each word of the alphabet that even a weight of 0 costs."""
    bits: i64 = 0
    for weight in weights:
        bits += natural_length(weight) - 1
    return bits


def data_bits(counts: vec[i64], weights: vec[i64]) -> float:
    """Eq. 12. Whatever was counted must have a weight."""
    total = float(sum_of(weights))
    bits = 0.0
    for index in range(len(counts)):
        if counts[index] > 0:
            bits += float(counts[index]) * log2(total / float(weights[index]))
    return bits


def sum_of(values: vec[i64]) -> i64:
    total: i64 = 0
    for value in values:
        total += value
    return total


def count_events(actions: i64, responses: i64, episodic: bool) -> i64:
    """|E|. An episode can start with any response, or with none."""
    return actions * responses + (responses + 1 if episodic else 0)


@final
class ChildSetCode:
    """The sizes in the code for a subset of E: a bit vector, a list of members, or a list of the others."""

    def __init__(self, events: int) -> None:
        self.events: i64 = events
        self.threshold: i64 = math.ceil(events / math.log2(events) - 1) if events > 1 else 0  # the paper's a
        self.count_width: i64 = max(int(self.threshold) - 1, 0).bit_length()
        self.run_width: i64 = max(events - 1, 0).bit_length()

    def bits(self, children: i64) -> i64:
        if self.events == 1:
            return 1
        listed = min(children, self.events - children)
        if listed >= self.threshold:
            return 1 + self.events
        return 2 + self.count_width + listed * self.run_width
