import json

import pytest

from histree.engine.errors import InputError
from histree.report.formats import render


def test_json_holds_the_summary_and_each_context(lamp):
    report = json.loads(render(lamp, "json"))
    assert (report["steps"], report["contexts"], report["states"]) == (4096, 5, 1)
    third = report["tree"][2]
    assert third["past"] == [["left", "dark"], [{"mark": "ANY"}, "light"]]
    assert (third["action"], third["count"], third["parent"]) == ("right", 263, 3)
    assert third["responses"][0]["interval"] == pytest.approx([0.2553, 0.3662], abs=1e-4)


def test_json_holds_the_machine(turnstile):
    machine = json.loads(render(turnstile, "json"))["machine"]
    assert [tuple(move.values()) for move in machine["transitions"][:2]] == [
        (0, "coin", "click", 1, 90, 0.9, False, 0),
        (0, "coin", "rattle", 0, 10, 0.1, False, 0),
    ]


def test_json_keeps_every_label_and_is_plain_ascii(awkward_tree, awkward_labels):
    text = render(awkward_tree, "json")
    assert text.isascii()
    assert text.isprintable()
    assert json.loads(text)["actions"] == [*awkward_labels[:-2], {"bytes": "ff"}, [1, "a"]]


def test_an_unknown_format_is_refused_with_the_choices(lamp):
    with pytest.raises(InputError, match=r"'pdf'.*text, json, dot, html"):
        render(lamp, "pdf")


def test_json_holds_starts_masks_ends_and_how_much_was_tried(gate):
    report = json.loads(render(gate, "json"))
    machine = report["machine"]
    assert machine["starts"][0] == {"response": "red", "state": 0, "probability": 0.75}
    assert machine["allowed"] == [["wait", "wave"], ["wait", "cross", "wave"], []]
    assert [(move["done"], move["ending"]) for move in machine["transitions"]] == [(False, 0.2), (False, 0), (True, 1)]
    assert (machine["steps"], machine["of_contexts"], report["context_steps"]) == (70, False, 4096)
    assert report["coverage"] == {"pairs": 5, "untried": 2, "tried_once": 1, "several_answers": 0, "fewest_tries": 0}
