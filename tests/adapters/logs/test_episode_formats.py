"""Formats that keep each episode together."""

import gzip
import random
import textwrap

import numpy as np
import pytest

from histree.adapters.logs.layout import Layout
from histree.adapters.logs.reader import Log
from histree.engine.errors import InputError

EPISODES = [random.Random(n).choices("ACG", k=length) for n, length in enumerate([3, 90, 1, 0, 90, 7])]
ROWS = [row for episode in EPISODES for row in ("start", *episode)]


def fasta():
    wrapped = (textwrap.fill("".join(episode), 60) for episode in EPISODES)
    return "; made up\n" + "".join(f">same a>b {'x' * 40}\n{letters}\n" for letters in wrapped)


def abbadingo(label="0 "):
    return "6 3\n" + "".join(f"{label}{len(episode)} {' '.join(episode)}\n" for episode in EPISODES)


def xes(episodes=EPISODES):
    def event(at, name):
        nested = '<string key="note" value=""><string key="concept:name" value="inner"/></string>'
        return f'<event><string key="concept:name" value="{name}"/><int key="rank" value="{-at}"/>{nested}</event>\n'

    traces = "".join(
        f'<trace><string key="concept:name" value="case {n}"/>\n{"".join(map(event, range(99), episode))}</trace>'
        for n, episode in enumerate(episodes)
    )
    defaults = '<global scope="event"><string key="concept:name" value="none"/></global>'
    return f'<?xml version="1.0"?>\n<log xmlns="http://www.xes-standard.org/">{defaults}{traces}</log>'


def wide(padded=True):
    rows = [[f"p{n}", *episode, *[""] * (90 - len(episode)) * padded] for n, episode in enumerate(EPISODES)]
    return "Survey\n" + "\n".join(map(",".join, [["who", *(f"y{n}" for n in range(90))], *rows]))


@pytest.mark.parametrize("name", ["log", "log.txt.gz"])
@pytest.mark.parametrize("content", [fasta(), abbadingo(), abbadingo(""), xes()], ids=range(4))
def test_a_format_is_known_by_its_content(read, monkeypatch, content, name):
    monkeypatch.setattr("histree.adapters.text.BLOCK_BYTES", 250)
    data = content.replace("\n", "\r\n").encode()
    assert read(gzip.compress(data) if name.endswith("gz") else data, name) == ROWS


@pytest.mark.parametrize("padded", [True, False])
def test_a_row_for_each_episode_is_read_when_asked_for(read, padded):
    assert read(wide(padded), format="wide") == ROWS
    with pytest.raises(InputError, match="--format wide"):
        read(wide(padded))


def test_other_columns_of_a_wide_table_are_no_steps(read, rows):
    content = "id,sex,t1,t2,t3\n1,f,a,,b\n2,m,b,a,\n"
    expected = ["start", "a", "gap", "b", "start", "b", "a"]
    with pytest.raises(InputError, match=r"--response 't1\.\.t3'"):
        read(content, format="wide")
    assert read(content, format="wide", response="t1..t3") == expected
    assert rows(Log({"t1": ["a", "b"], "t2": [np.nan, "a"], "t3": ["b", np.nan]}, Layout(format="wide"))) == expected
    with pytest.raises(InputError, match="--episode line"):
        read("a,b,a\nb,a,a\n", format="wide")
    assert read("a,b,a\nb,a,a\n", episode=["line"]) == ["start", *"aba", "start", *"baa"]


def test_the_events_of_a_trace_have_columns(read):
    assert read(xes(["AB", "CD"]), "log.xes", time="rank") == ["start", *"BA", "start", *"DC"]
    assert read(xes(["AB"]), "log.xes", action="rank") == ["start", ("0", "A"), ("-1", "B")]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (xes()[:-9], "log", "ends too soon"),
        ('<?xml version="1.0"?>\n<html></html>', "log", "line 2: .*not an XES log"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log/>', "log", "no entities"),
        (gzip.compress(xes().encode())[:-20], "log.xes.gz", "Cannot unpack"),
        (abbadingo() + "0 3 A\n", "log", "line 8: .*that many symbols"),
        ("@read\nACGT\n+\nIIII\n", "log", "FASTQ"),
        ('["a", "b"]\n["a"]\n', "log", "--episode line"),
    ],
    ids=range(7),
)
def test_what_is_damaged_or_ambiguous_is_refused(read, content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize("content", ['["a", "b"]\n["a"]\n', "ab\na\n", "a b\na\n"])
def test_each_line_can_be_an_episode_in_any_form(read, content):
    assert read(content, "log", episode=["line"]) == ["start", "a", "b", "start", "a"]


@pytest.mark.parametrize("make", [list, iter, lambda episodes: [np.array(each) for each in episodes]])
def test_a_list_of_lists_is_a_list_of_episodes(rows, monkeypatch, make):
    monkeypatch.setattr("histree.adapters.logs.arrays.BATCH_ROWS", 50)
    assert rows(Log(make(EPISODES))) == ROWS


def test_actions_follow_the_episodes_and_tuples_stay_labels(rows):
    assert rows(Log([["x"], [("y", 1)]], actions=[["a"], ["b"]])) == ["start", ("a", "x"), "start", ("b", ("y", 1))]
    assert rows(Log([("x", 1), ("y",)])) == [("x", 1), ("y",)]
    assert rows(Log([["x", 1], ["y", 2]], actions=["a", "b"])) == [("a", ("x", 1)), ("b", ("y", 2))]
    with pytest.raises(InputError, match="more actions than responses in episode 1"):
        rows(Log([["x"], ["y"]], actions=[["a"], ["a", "b"]]))
    with pytest.raises(InputError, match="at index 1 there is 'yz'"):
        rows(Log([["x"], "yz"]))


def test_ids_and_traits_are_told_from_steps_by_their_labels(read):
    assert read("person,mon,tue\n1,1,2\n2,2,2\n3,1,1\n", format="wide")[:4] == ["start", "1", "2", "start"]
    with pytest.raises(InputError, match=r"--response 'mon\.\.tue'"):
        read("id,sex,mon,tue\n1,f,a,b\n2,m,b,a\n", format="wide")
