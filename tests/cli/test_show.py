import json

import pytest

import histree
from histree.cli.main import run


@pytest.fixture(scope="module")
def learner():
    learner = histree.Learner(["left", "right"], policy="random")
    for _ in range(500):
        action = learner.act()
        learner.observe(action, {"left": "dark", "right": "lumière"}[action])
    return learner


@pytest.fixture
def saved(learner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    histree.save(learner, "lamp.histree")
    return tmp_path / "lamp.histree"


@pytest.mark.usefixtures("saved")
def test_show_prints_what_print_does(learner, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    assert run(["show", "lamp.histree"]) == 0
    text = capsys.readouterr().out
    assert text == f"{learner.model()}\n"
    assert "lumière" in text


@pytest.mark.usefixtures("saved")
@pytest.mark.parametrize("option", [["--json"], ["--format", "json"], ["--format", "JSON"]])
def test_json_counts_add_up_to_the_steps(option, capsys):
    assert run(["show", "lamp.histree", *option]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["steps"] == sum(context["count"] for context in report["tree"]) == 500
    assert report["contexts"] == len(report["tree"])


@pytest.mark.parametrize(
    ("name", "start"), [("a.html", "<!doctype"), ("a.dot", "digraph"), ("a.json", "{"), ("a", "500")]
)
def test_the_name_after_out_chooses_the_format(saved, name, start):
    assert run(["show", "lamp.histree", "--out", name]) == 0
    assert saved.with_name(name).read_text(encoding="utf-8").startswith(start)


def test_out_overwrites_only_when_asked_and_never_the_model(saved, capsys):
    before, page = saved.read_bytes(), saved.with_name("a.html")
    page.write_text("mine")
    assert run(["show", "lamp.histree", "--out", "a.html"]) == 2
    assert "--force" in capsys.readouterr().err
    assert page.read_text() == "mine"
    assert run(["show", "lamp.histree", "--out", "a.html", "--force"]) == 0
    assert run(["show", "lamp.histree", "--out", "./lamp.histree", "--force"]) == 2
    assert saved.read_bytes() == before


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: b"", lambda data: b"a,b\n1,2\n"])
def test_a_damaged_file_gives_one_line_that_names_it(saved, capsys, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    assert run(["show", "lamp.histree"]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert err.startswith("histree: lamp.histree")


def test_a_model_displays_itself_in_a_notebook(learner):
    assert learner.model()._repr_html_().startswith("<iframe")
