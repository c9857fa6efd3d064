"""From what a user names as ENV to a way of reaching it."""

from __future__ import annotations

import json
import math
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from histree.adapters.environment import Environment
from histree.adapters.hosting import Host, closing
from histree.adapters.worlds.mapping import Mapper
from histree.adapters.worlds.options import WorldOptions
from histree.adapters.worlds.python import is_foreign
from histree.adapters.worlds.resolve import open_with
from histree.engine.errors import InputError
from histree.protocol.timeouts import DEFAULT_TIMEOUT, checked_timeout
from histree.run.conversation import Conversation, Dialogue
from histree.run.lines import LineDialogue
from histree.run.mapped import MappedConversation
from histree.run.replies import Lines
from histree.run.session import Session

if TYPE_CHECKING:
    from histree.adapters.transports.links import Transport


@dataclass(frozen=True)
class Target:
    """An environment object, the name of a world, an address, a command as a list, or else an address to `listen` on.

    With no `timeout`, a simulator may take any time to connect, and an object of the caller's own to answer.
    """

    environment: Environment | str | os.PathLike[str] | Sequence[str] | object = None
    listen: str | None = None
    lines: Lines | None = None
    timeout: float | None = None
    world: WorldOptions = field(default_factory=WorldOptions)

    def __post_init__(self) -> None:
        checked_timeout(self.timeout)
        if (self.environment is None) == (self.listen is None) or (self.is_command and not self.environment):
            raise InputError(
                "Name one environment: a world such as maze, a file, an address, --listen ADDRESS, or -- COMMAND."
            )
        if self.lines and not (self.is_command or self.is_address):
            raise InputError("--lines is for tcp://HOST:PORT, unix://PATH, or a program last on the line, after --.")
        if self.lines and self.lines.stderr and not self.is_command:
            raise InputError("--stderr is for a program. A server has one stream.")
        if self.lines and (self.lines.silence or 0) >= self.answer_seconds:
            raise InputError(f"--silence must be shorter than --timeout, which is {self.answer_seconds:g} s.")
        if not self.is_in_memory and replace(self.world, mapping=None) != WorldOptions():
            raise InputError(
                "--bins, --reward and --actions are for a world that histree opens itself. "
                "A simulator declares its alphabets in hello; a program that speaks lines needs --lines."
            )

    @property
    def is_command(self) -> bool:
        return isinstance(self.environment, list | tuple) and not hasattr(self.environment, "step")

    @property
    def is_address(self) -> bool:
        return isinstance(self.environment, str) and self.environment.startswith(("tcp://", "unix://"))

    @property
    def is_world(self) -> bool:
        return isinstance(self.environment, str | os.PathLike) and not self.is_address

    @property
    def is_in_memory(self) -> bool:
        return not (self.is_command or self.is_address or self.listen is not None)

    @property
    def answer_seconds(self) -> float:
        return self.timeout or (math.inf if self.is_in_memory and not self.is_world else DEFAULT_TIMEOUT)

    def open_environment(self) -> Environment:
        given: Any = self.environment
        # dir() runs no property, so one that raises is still reported as a failure of the environment.
        is_ready = {"actions", "step"} <= set(dir(given)) and not is_foreign(given) and self.world == WorldOptions()
        environment: Environment = given if is_ready else open_with(given, self.world)
        return environment

    def dialogues(self, session: Session) -> Callable[[], Dialogue]:
        """What makes a dialogue for each worker. A world on the wire maps its own responses."""
        mapper = None if self.world.mapping is None or self.is_in_memory else Mapper(self.world.mapping)
        timeout = self.answer_seconds
        if self.lines:
            return partial(LineDialogue, session, self.lines, timeout, is_server=self.is_address, mapping=mapper)
        if mapper:
            return partial(MappedConversation, session, timeout, mapper)
        return partial(Conversation, session, timeout)

    def open_transport(self, notify: Callable[[str], None]) -> Transport:
        """The way to an environment on the wire. A world is put there, in a process for each link."""
        if os.name != "posix":
            raise InputError("Sockets, programs and workers need Linux or macOS. On Windows, use WSL.")
        from histree.adapters.transports.processes import Command
        from histree.adapters.transports.sockets import Address, Dialler, Reception

        given: Any = self.environment
        if self.listen is not None:
            reception = Reception(Address.parse(self.listen), self.timeout or math.inf)
            notify(f"Listening on {reception.address}")
            return reception
        if self.is_address:
            return Dialler(Address.parse(given), self.answer_seconds)
        if self.is_command:
            return Command(given, line_buffered=self.lines is not None, stderr=bool(self.lines and self.lines.stderr))
        if not self.is_world:
            raise InputError("Workers need copies of the environment. Name it, as in 'py:MODULE:NAME' or a command.")
        if callable(self.world.mapping):
            raise InputError("Workers need the mapping function by name. Give it as 'MODULE:NAME'.")
        with closing(environment := self.open_environment()):  # here, bad input is told from a failing environment
            Host(environment)
        serve = [sys.executable, "-m", "histree", "serve", "--quiet", *world_arguments(self.world)]
        return Command([*serve, "--", given], name=os.fspath(given))


def world_arguments(world: WorldOptions) -> list[str]:
    """The command line that gives these options again."""
    arguments = ["--reward"] if world.reward else []
    if world.bins is not None:
        arguments.append(f"--bins={world.bins if isinstance(world.bins, int) else ','.join(map(str, world.bins))}")
    if world.mapping is not None:
        arguments.append(f"--map={world.mapping}")
    if world.actions is not None:
        arguments.append(f"--actions={json.dumps(list(world.actions))}")
    return arguments
