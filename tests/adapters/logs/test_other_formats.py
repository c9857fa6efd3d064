import random
import textwrap

import numpy as np
import pytest

from histree.adapters.logs.layout import Layout
from histree.adapters.logs.reader import Log
from histree.engine.errors import InputError


@pytest.mark.parametrize("name", ["log.jsonl", "log"])
def test_json_keeps_types_and_lines_and_null_is_a_gap(read, name):
    content = (
        '{"action": "a", "response": 1}\r\n\r\n  \r\n{"Response": [1, "x"], "ACTION": "b", "more": {}}\r\n'
        '{"action": "a", "response": null}\r\n{"action": "a"}\r\n{"action": "a", "response": NaN}\r\n'
        '{"action": "a", "response": "1"}'
    )
    expected = [(1, ("a", 1)), (4, ("b", (1, "x"))), (5, "gap"), (6, "gap"), (7, "gap"), (8, ("a", "1"))]
    assert read(content.encode("utf-16"), name, lines=True) == expected


def test_json_lines_may_be_bare_responses(read):
    assert read('"a"\n2\n[1, 2]\n', "log.jsonl") == ["a", 2, (1, 2)]


def test_json_episodes_may_be_named_by_anything(read):
    content = '{"id": [1], "r": "x"}\n{"id": "b", "r": "y"}\n{"id": [1], "r": "z"}\n'
    assert read(content, "log.jsonl", response="r", episode=["id"]) == ["start", "x", "z", "start", "y"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"response": 1', "not a whole JSON value"),
        ('{"response": 1},', "no commas"),
        ('{"response": 1}, {"response": 1}', "not a whole JSON value"),
        ("[" * 100_000, "nested too deeply"),
        ("3", "a bare value"),
        ('{"response": {"a": 1}}', "the response is an object"),
        ('{"response": Infinity}', "must be finite"),
        ('{"response": "OK"}', "--case"),
    ],
    ids=range(8),
)
def test_bad_json_gives_its_line(read, second, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        read(f'{{"response": "ok"}}\n{second}\n{{"response": 2}}\n', "log.jsonl")


def test_one_json_array_is_not_taken_for_one_response(read):
    for content in ('[{"response": 1}, {"response": 2}]', "[1, 2, 1, 2]"):
        with pytest.raises(InputError, match=r"line 1: .*on each line"):
            read(content, "log.json")


@pytest.mark.parametrize(
    "write",
    [
        "".join,
        " ".join,
        "\n".join,
        ",".join,
        ", ".join,
        lambda symbols: textwrap.fill("".join(symbols), 60).replace("\n", " \r\n") + "\r\n\r\n",
    ],
    ids=range(6),
)
def test_a_sequence_is_the_same_however_it_is_laid_out(read, small_blocks, write):
    symbols = random.Random(0).choices("ACGT", k=500)
    assert read(write(symbols), "gene.txt") == symbols


@pytest.mark.parametrize("joint", [" ", "\n", "  \n\n", ","])
def test_words_are_never_cut_and_keep_their_lines(read, small_blocks, joint):
    words = random.Random(0).choices(["sun", "rain", "été"], k=300)
    expected = [(1 + at * joint.count("\n"), word) for at, word in enumerate(words)]
    assert read(joint.join(words), "weather.txt", lines=True) == expected


def test_in_prose_a_space_is_a_character(read, small_blocks):
    prose = " ".join(random.Random(0).choices(["a", "the", "café", "of"], k=200))
    saved = "\n " + textwrap.fill(prose, 50).replace("é", "e\u0301").replace("\n", " \n") + " \n"
    assert read(saved, "prose.txt", format="characters") == list(prose)


def test_each_line_can_be_an_episode(read):
    assert read("ab\nc\n", "songs.txt", format="characters", episode=["line"]) == ["start", "a", "b", "start", "c"]


@pytest.mark.parametrize("content", ["A pewee song\n" + "012" * 30, "0120120120\n1201201201\n012"])
def test_an_ambiguous_sequence_asks_for_its_format(read, content):
    with pytest.raises(InputError, match=r"line 1: .*--format characters"):
        read(content, "song.txt")


def test_a_header_above_a_sequence_is_warned_of(log, rows):
    song = log("note\n" + "a\nb\n" * 20, "song.txt")
    rows(song)
    assert "--response" in song.reading.warnings[0]


@pytest.mark.parametrize("make", [list, tuple, iter, np.array, lambda values: np.array(values, object)])
@pytest.mark.parametrize("values", [[3, 1, 3], [-5, 2**40, -5], ["b", " a", "A"], [0.5, 2.0, 0.5], [True, False]])
def test_data_in_memory_keeps_its_labels(rows, make, values):
    found = rows(Log(make(values)))
    assert found == values
    assert list(map(type, found)) == list(map(type, values))


def test_nan_and_masks_are_gaps_but_none_in_a_list_is_a_label(rows):
    assert rows(Log([1, float("nan"), None, "", [1, 2]])) == [1, "gap", None, "", (1, 2)]
    assert rows(Log(np.ma.array([1, 2], mask=[False, True]))) == [1, "gap"]
    assert rows(Log(np.array([[1, 2], [3, 4]]))) == [(1, 2), (3, 4)]


@pytest.mark.parametrize(("module", "maker"), [("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")])
def test_a_frame_or_its_columns_give_the_same_rows(rows, module, maker):
    columns = {"Id": [7, 8, 7, 7], "action": [0, 1, 1, 0], "got": ["x", "y", None, "z"]}
    frame = getattr(pytest.importorskip(module), maker)(columns)
    expected = ["start", (0, "x"), "gap", (0, "z"), "start", (1, "y")]
    assert rows(Log(frame, Layout(response="got", episode=["id"]))) == expected
    assert rows(Log(frame["got"], actions=frame["action"], episodes=frame["Id"])) == expected


@pytest.mark.parametrize("dtype", ["Int64", "category", "float64", "object"])
def test_what_pandas_calls_missing_is_a_gap(rows, dtype):
    pandas = pytest.importorskip("pandas")
    assert rows(Log(pandas.Series([1, None, 2], index=[9, 3, 5], dtype=dtype))) == [1, "gap", 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"data": [1, 2], "actions": [1]}, "fewer actions than responses"),
        ({"data": [1], "episodes": [1, 2]}, "more episodes than responses"),
        ({"data": 3}, "must be a list"),
        ({"data": [1, object()]}, "index 1: .* cannot be a label"),
    ],
)
def test_bad_data_names_its_cause(rows, arguments, message):
    with pytest.raises(InputError, match=message):
        rows(Log(**arguments))
