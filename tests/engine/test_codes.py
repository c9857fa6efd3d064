import random
from fractions import Fraction
from itertools import accumulate, pairwise, permutations, product

import pytest

from histree.engine.errors import InputError
from histree.engine.words.codes import LONGEST_WORD, Code, Decoder, Word, natural_bits, natural_length

NATURALS = {0: "1", 1: "010", 2: "011", 3: "000100", 7: "0011000", 15: "00000010000", 1000: "00100011111101001"}
CODES = {"uneven": Code(["0", "10", "110", "111"]), "incomplete": Code(["00", "0110", "1"]), "open": Code()}


def elias_omega(number):
    bits = "0"
    while number > 1:
        bits = f"{number:b}{bits}"
        number = number.bit_length() - 1
    return bits


def test_a_word_is_its_bits():
    assert (str(Word("010")), len(Word("010"))) == ("010", 3)
    assert {Word("01"), Word("01"), Word(Word("01"))} == {Word("01")}
    assert Word("01") != Word("001")


@pytest.mark.parametrize("bits", ["012", "0 1", "0x1", "01\n", b"01", 1, None, ["0"]])
def test_a_word_holds_only_bits(bits):
    with pytest.raises(InputError, match="bits 0 and 1"):
        Word(bits)


@pytest.mark.parametrize(("number", "bits"), NATURALS.items())
def test_naturals_have_their_published_words(number, bits):
    assert str(Code().word(number)) == bits
    assert Code().number(bits) == number


def test_naturals_are_as_long_as_in_elias_omega():
    for number in [*range(1100), 65_534, 65_535, 65_536, 999_999]:
        assert len(natural_bits(number)) == natural_length(number) == len(elias_omega(number + 1))
        assert Code().number(natural_bits(number)) == number


def test_no_natural_begins_another():
    words = sorted(natural_bits(number) for number in range(5000))
    assert not any(second.startswith(first) for first, second in pairwise(words))
    assert sum(Fraction(1, 2 ** len(word)) for word in words) < 1


@pytest.mark.parametrize("bits", [natural_bits(10**6), natural_bits(10**30), "0" * 100, natural_bits(10**30)[:20]])
def test_a_natural_past_the_limit_is_refused(bits):
    with pytest.raises(InputError, match="limit"):
        Decoder(Code()).feed(bits)


def test_a_code_is_accepted_exactly_when_it_is_prefix_free():
    words = ["".join(bits) for length in (1, 2, 3) for bits in product("01", repeat=length)]
    for code in product(words, repeat=3):
        clashes = [(short, long) for short, long in permutations(code, 2) if long.startswith(short)]
        if not clashes:
            assert [Code(code).number(word) for word in code] == [0, 1, 2]
            continue
        with pytest.raises(InputError, match="not prefix-free") as refusal:
            Code(code)
        assert tuple(str(refusal.value).split('"')[1::2]) in clashes


@pytest.mark.parametrize("words", [[], [""], ["", "1"], ["0" * (LONGEST_WORD + 1)], "01", 5, [0, 1]])
def test_a_malformed_code_is_refused(words):
    with pytest.raises(InputError):
        Code(words)


@pytest.mark.parametrize(("size", "width"), [(1, 1), (2, 1), (3, 2), (4, 2), (5, 3), (256, 8), (257, 9)])
def test_a_fixed_code_has_the_fewest_bits_and_at_least_one(size, width):
    words = Code.fixed(size).words
    assert len(set(words)) == size
    assert {len(word) for word in words} == {width}


@pytest.mark.parametrize("bits", ["", "1", "100", "1100"])
def test_part_of_a_word_or_more_than_one_has_no_number(bits):
    with pytest.raises(InputError, match="not a word"):
        CODES["uneven"].number(bits)


@pytest.mark.parametrize("name", CODES)
def test_a_stream_gives_each_word_as_its_last_bit_arrives_wherever_it_is_cut(name):
    code = CODES[name]
    numbers = list(NATURALS) if code.is_open else random.Random(0).choices(range(len(code.words)), k=20)
    words = [code.word(number) for number in numbers]
    stream, ends = "".join(map(str, words)), list(accumulate(map(len, words)))
    for first in range(len(stream) + 1):
        for second in range(first, len(stream) + 1):
            decoder = Decoder(code)
            for low, high in pairwise([0, first, second, len(stream)]):
                assert decoder.feed(stream[low:high]) == [
                    w for w, e in zip(words, ends, strict=True) if low < e <= high
                ]
            assert decoder.pending == ""


@pytest.mark.parametrize("bad", ["0", "11", "101010", "x"])
def test_bits_that_begin_no_word_are_refused_whole(bad):
    decoder = Decoder(CODES["incomplete"])
    decoder.feed("01")
    with pytest.raises(InputError):
        decoder.feed(bad)
    assert decoder.feed("10") == [Word("0110")]
