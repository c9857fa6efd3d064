"""`histree check`."""

from __future__ import annotations

from collections import Counter
from contextlib import closing

import click

from histree.adapters.checking import RULES, Finding, Outcome, check
from histree.adapters.interrupts import unwinding_on_signals
from histree.adapters.transports.stdio import prints_to_stderr
from histree.cli.options import json_option
from histree.cli.output import print_json, warn
from histree.cli.target_options import ENV_HELP, TargetCommand, target_options
from histree.engine.errors import EnvironmentFailure
from histree.report.labels import printable
from histree.run.targets import Target

_MARKS: dict[Outcome, str] = {"passed": "ok", "failed": "FAILED", "warning": "warning", "unchecked": "not checked"}


@click.command("check", cls=TargetCommand, epilog=ENV_HELP)
@click.option("--steps", type=click.IntRange(min=1), default=300, metavar="N", help="Random steps to try, within 5 s.")
@json_option
@target_options
def command(target: Target, steps: int, as_json: bool) -> None:
    """Test an environment against the wire protocol. The exit status is 1 if it breaks a rule."""
    with unwinding_on_signals(), prints_to_stderr(), closing(target.open_transport(warn)) as transport:
        findings = check(transport, target.answer_seconds, steps)
    broken = [finding.rule for finding in findings if finding.outcome == "failed"]
    if as_json:
        print_json({"ok": not broken, "rules": [vars(finding) | {"text": RULES[finding.rule]} for finding in findings]})
    else:
        _print_findings(findings)
    if broken:
        raise EnvironmentFailure(f"The environment breaks the protocol: {', '.join(broken)}.")


def _print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        click.echo(f"{_MARKS[finding.outcome]:<12}{finding.rule:<14}{RULES[finding.rule]}")
        for line in finding.detail.splitlines():
            click.echo(" " * 28 + printable(line))
    counts = Counter(finding.outcome for finding in findings)
    click.echo("\n" + ", ".join(f"{counts[outcome]} {mark}" for outcome, mark in _MARKS.items() if counts[outcome]))
