"""The README and the reference pages stay true: their examples run, and their tables are complete."""

import re
import shlex
from pathlib import Path

import click
import pytest

import histree
from histree.cli.main import COMMANDS, cli, run
from histree.report.data import data_report

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("name", ["README.md", "docs/cli.md", "docs/reports.md"])
def test_the_commands_run(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    commands = re.findall(r"^histree ([^>\n]*)", blocks(name, "sh"), re.MULTILINE)
    assert commands
    for command in commands:
        assert run(shlex.split(command)) == 0, capsys.readouterr().err


@pytest.mark.parametrize("name", ["README.md", "docs/fields.md", "docs/python.md"])
def test_the_python_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(blocks(name, "python"), names)
    assert isinstance(names["model"], histree.Model)


def test_every_option_is_documented():
    commands = [cli.get_command(click.Context(cli), name) for name in COMMANDS]
    options = {name for command in commands for option in command.params for name in option.opts if name[:2] == "--"}
    assert options == set(re.findall(r"--[a-z][a-z-]*", re.sub(r"\(.*?\)", "", page("docs/cli.md")))) - {
        "--help",
        "--version",
    }


def test_every_key_of_the_json_is_documented():
    assert set(data_report(histree.explore("maze", 10))) <= set(re.findall(r"`(\w+)`", page("docs/reports.md")))
