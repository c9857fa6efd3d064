"""Bit words, prefix-free codes, and a decoder for a bit stream that may be cut anywhere."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, Final, final

from histree.engine.errors import InputError
from histree.engine.evidence.events import MAX_RESPONSES
from histree.engine.words.labels import quoted

LONGEST_WORD: Final = 256


@final
class Word:
    """A string of bits. `str(word)` gives them."""

    def __init__(self, bits: object) -> None:
        self._bits = _checked_bits(bits)

    def __str__(self) -> str:
        return self._bits

    def __repr__(self) -> str:
        return f"Word({self._bits!r})"

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Word, (self._bits,)

    def __len__(self) -> int:
        return len(self._bits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and self._bits == other._bits

    def __hash__(self) -> int:
        return hash(self._bits)


def _checked_bits(bits: object) -> str:
    if isinstance(bits, Word):
        return str(bits)
    if not isinstance(bits, str) or bits.strip("01"):
        raise InputError(f"{quoted(bits)} is not a string of the bits 0 and 1.")
    return bits


def natural_bits(number: int) -> str:
    """The code for naturals: chunks of a flag and a number without its leading 1, each giving the next one's width."""
    value = number + 1
    bits = "1" + bin(value)[3:]
    while value > 1:
        value = value.bit_length() - 1
        bits = "0" + bin(value)[3:] + bits
    return bits


def natural_length(number: int) -> int:
    """The length of `natural_bits(number)`."""
    value = number + 1
    length = 1
    while value > 1:
        value = value.bit_length() - 1
        length += value + 1
    return length


def read_natural(bits: str, start: int, limit: int) -> tuple[int, int]:
    """The natural that begins at `start`, and where it ends; (-1, start) if the bits end first."""
    width, at = 0, start
    while at + width < len(bits):
        value = int("1" + bits[at + 1 : at + 1 + width], 2)
        last = bits[at] == "1"
        at += width + 1
        if value > (limit + 1 if last else (limit + 1).bit_length() - 1):
            raise InputError(f"The bits {quoted(bits[start:at])} stand for a number above {limit:,}, the limit.")
        if last:
            return value - 1, at
        width = value
    return -1, start


@final
class Code:
    """A prefix-free set of words, numbered from 0. With no words it is open: the code for naturals."""

    def __init__(self, words: object = None) -> None:
        self.is_open = words is None
        if not self.is_open and (isinstance(words, str | bytes) or not isinstance(words, Iterable)):
            raise InputError(f'A code is a list of words, such as ["0", "10", "11"], not {quoted(words)}.')
        listed: Any = sorted(words, key=repr) if isinstance(words, set | frozenset) else words
        self.words: tuple[Word, ...] = () if self.is_open else tuple([Word(bits) for bits in listed])
        self._numbers = {str(word): number for number, word in enumerate(self.words)}
        self._lengths = sorted({len(word) for word in self.words})
        self._ordered = sorted([str(word) for word in self.words])
        if not self.is_open:
            self._check()

    def _check(self) -> None:
        if not self.words:
            raise InputError("The code is empty: it needs at least one word.")
        if self._lengths[0] == 0 or self._lengths[-1] > LONGEST_WORD:
            raise InputError(f"A word must have from 1 to {LONGEST_WORD} bits, and may not be empty.")
        for index in range(1, len(self._ordered)):
            first, second = self._ordered[index - 1], self._ordered[index]
            if second.startswith(first):
                relation = "repeats" if first == second else "is a prefix of"
                raise InputError(f'The code is not prefix-free: "{first}" {relation} "{second}".')

    @staticmethod
    def fixed(size: int) -> Code:
        """`size` words of one length, at least one bit."""
        width = fixed_width(size)
        return Code([bin(number)[2:].zfill(width) for number in range(size)])

    def word(self, number: int) -> Word:
        return Word(natural_bits(number)) if self.is_open else self.words[number]

    def number(self, word: object) -> int:
        bits = _checked_bits(word)
        number, end = self.read(bits, 0)
        if number < 0 or end < len(bits):
            raise InputError(f"{quoted(bits)} is not a word of the code.")
        return number

    def read(self, bits: str, start: int) -> tuple[int, int]:
        """The number of the word that begins at `start`, and where it ends; (-1, start) if the bits end first."""
        if self.is_open:
            return read_natural(bits, start, MAX_RESPONSES - 1)
        for length in self._lengths:
            number = self._numbers.get(bits[start : start + length], -1)
            if number >= 0:
                return number, start + length
        rest = bits[start : start + self._lengths[-1]]
        after = bisect_left(self._ordered, rest)
        if after == len(self._ordered) or not self._ordered[after].startswith(rest):
            raise InputError(f"No word of the code begins as {quoted(rest)} does.")
        return -1, start

    def __reduce__(self) -> tuple[object, tuple[object]]:
        return Code, (None if self.is_open else self.words,)

    def __repr__(self) -> str:
        return "Code()" if self.is_open else f"Code({[str(word) for word in self.words]})"


def fixed_width(size: int) -> int:
    return max(1, (size - 1).bit_length())


@final
class Decoder:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.pending = ""  # the bits of a word that is not whole yet

    def feed(self, bits: object) -> list[Word]:
        """The words that these bits complete. Bad bits are refused whole, and change nothing."""
        stream = self.pending + _checked_bits(bits)
        words: list[Word] = []
        start = 0
        while start < len(stream):
            number, end = self.code.read(stream, start)
            if number < 0:
                break
            words.append(self.code.word(number))
            start = end
        self.pending = stream[start:]
        return words
