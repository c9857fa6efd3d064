"""The code of P1 section 4: a tree model to bits, and back."""

# Not compiled: it is for reading beside the papers, and no step runs through it.

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from histree.engine.errors import InputError
from histree.engine.learners.paper.lengths import ChildSetCode, count_events
from histree.engine.options import MAX_DEPTH
from histree.engine.rows import MAX_VALUE
from histree.engine.words.codes import Word, natural_bits, read_natural

Path: TypeAlias = tuple[int, ...]  # an action, then events, latest first
Numbered: TypeAlias = dict[Path, dict[int, int]]  # the weights that are not 0


@dataclass(frozen=True)
class Frame:
    """What the writer and the reader both know."""

    actions: int
    responses: int
    is_open: bool
    episodic: bool


def encode(model: Numbered, frame: Frame) -> str:
    """The bound if there is one, the set of actions, each node's set of children, and each node's weights."""
    code = ChildSetCode(count_events(frame.actions, frame.responses, frame.episodic))
    paths = sorted(model, key=lambda path: (len(path), path))
    children: dict[Path, list[int]] = defaultdict(list)
    for path in paths:
        children[path[:-1]].append(path[-1])
    parts = [natural_bits(frame.responses) if frame.is_open else "", _vector(children[()], frame.actions)]
    parts += [_child_set(children[path], code) for path in paths]
    for path in paths:
        weights = model[path]
        if weights == model.get(path[:-1]):
            parts.append("0")
        else:
            words = [natural_bits(0)] * frame.responses
            for response, weight in weights.items():
                words[response] = natural_bits(weight)
            parts.append("1" + "".join(words))
    return "".join(parts)


def _child_set(children: list[int], code: ChildSetCode) -> str:
    if code.events == 1:
        return _vector(children, 1)
    if len(children) < code.threshold:
        return "10" + _runs(children, code)
    if len(children) > code.events - code.threshold:
        return "11" + _runs(_others(children, code.events), code)
    return "0" + _vector(children, code.events)


def _vector(members: list[int], size: int) -> str:
    bits = ["0"] * size
    for member in members:
        bits[member] = "1"
    return "".join(bits)


def _runs(members: list[int], code: ChildSetCode) -> str:
    """How many members there are, and the run of zeros before each."""
    runs = [_fixed(member - before - 1, code.run_width) for before, member in pairwise([-1, *members])]
    return _fixed(len(members), code.count_width) + "".join(runs)


def _fixed(number: int, width: int) -> str:
    return f"{number:0{width}b}" if width else ""


def _others(members: list[int], size: int) -> list[int]:
    return sorted(set(range(size)).difference(members))


def decode(bits: object, frame: Frame) -> tuple[Numbered, int]:
    """The model, and the number of responses that it is written for."""
    reader = _Reader(str(Word(bits)))
    bound = reader.natural(MAX_VALUE) if frame.is_open else frame.responses
    if not 0 < bound <= frame.responses:
        raise InputError(f"The bits are for {bound:,} responses, and {frame.responses:,} are given.")
    code = ChildSetCode(count_events(frame.actions, bound, frame.episodic))
    paths: list[Path] = [(action,) for action in reader.vector(frame.actions)]
    for path in paths:
        if len(path) > MAX_DEPTH + 1:
            raise InputError(f"The bits describe a tree deeper than {MAX_DEPTH}, which is the limit.")
        paths += [(*path, event) for event in reader.child_set(code, len(paths))]
    model: Numbered = {}
    for path in paths:
        if reader.fixed(1):
            model[path] = {response: weight for response in range(bound) if (weight := reader.natural(MAX_VALUE))}
        else:
            _expect(len(path) > 1, "an action's node has nothing to inherit from")
            model[path] = model[path[:-1]]
    _expect(reader.left() == 0, "they go on after its end")
    return model, bound


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise InputError(f"The bits are no tree model over these alphabets: {otherwise}.")


class _Reader:
    def __init__(self, bits: str) -> None:
        self._bits = bits
        self._at = 0

    def left(self) -> int:
        return len(self._bits) - self._at

    def _take(self, width: int) -> str:
        _expect(width <= self.left(), "they end too soon")
        self._at += width
        return self._bits[self._at - width : self._at]

    def fixed(self, width: int) -> int:
        return int("0" + self._take(width), 2)

    def natural(self, limit: int) -> int:
        number, self._at = read_natural(self._bits, self._at, limit)
        _expect(number >= 0, "they end too soon")
        return number

    def vector(self, size: int) -> list[int]:
        return [member for member, bit in enumerate(self._take(size)) if bit == "1"]

    def child_set(self, code: ChildSetCode, nodes: int) -> list[int]:
        if code.events == 1 or not self.fixed(1):
            return self.vector(code.events)
        is_complement = self.fixed(1)
        members = [-1]
        for _ in range(self.fixed(code.count_width)):
            members.append(members[-1] + 1 + self.fixed(code.run_width))
        _expect(members[-1] < code.events, "a run passes the last event")
        if not is_complement:
            return members[1:]
        _expect(nodes + code.events - len(members) < self.left(), "they end too soon")  # each node needs a bit yet
        return _others(members[1:], code.events)
