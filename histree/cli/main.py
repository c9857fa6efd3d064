"""The `histree` command: finds the subcommand, and turns each failure into one message and an exit status."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from histree.adapters.notices import reporting_assumptions
from histree.cli.output import warn
from histree.engine.errors import HistreeError, InputError
from histree.version import VERSION

ENVIRONMENT_FAILED = 1
BAD_INPUT = 2
ANSWER_IS_NO = 3
INTERRUPTED = 130

# The summaries stand here so that --help imports no command.
COMMANDS = {
    "explore": "Experiment on an environment, and print what was learned.",
    "fit": "Learn a model from a recorded log or sequence.",
    "show": "Print a saved model as text, JSON, DOT, PRISM or a web page.",
    "diff": "Print the shortest sequence on which two systems differ.",
    "path": "Print the shortest way to a response.",
    "tests": "Write a complete test suite, with its expected answers.",
    "score": "Score a log against a model, and list its most surprising steps.",
    "compare": "Run worlds by policies by seeds, and tabulate the results.",
    "worlds": "List the built-in worlds.",
    "serve": "Put an environment on standard input and output, or on a socket.",
    "check": "Test an environment against the wire protocol.",
}


class LazyGroup(click.Group):
    """Imports a command only when it is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"histree.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


def print_version(context: click.Context, _option: click.Parameter, asked: bool) -> None:
    if asked:
        from histree.engine.build import COMPILED

        click.echo(f"histree {VERSION} ({'compiled' if COMPILED else 'interpreted'} engine)")
        context.exit()


@click.group(
    cls=LazyGroup,
    commands=[click.Command(name) for name in COMMANDS],  # stand-ins, from which click suggests a spelling
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="To begin: histree explore maze",
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=print_version,
    help="Print the version, and whether the engine is compiled or interpreted.",
)
def cli() -> None:
    """Explore a black box with discrete actions and responses, and get a small model that a person can read."""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run one command line, and return its exit status."""
    try:
        with reporting_assumptions(warn):
            status = cli.main(arguments, prog_name="histree", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        warn(error.format_message() + (f"\nSee '{context.command_path} --help'." if context else ""))
        return error.exit_code
    except click.Abort:
        warn("Interrupted.")
        return INTERRUPTED
    except HistreeError as error:
        warn(str(error))
        return BAD_INPUT if isinstance(error, InputError) else ENVIRONMENT_FAILED
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return BAD_INPUT
    return status if isinstance(status, int) else 0


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label that the terminal cannot encode is no failure
    sys.exit(run())
