"""How a service of text lines is spoken to, and where each of its replies ends."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Final

from histree.engine.errors import InputError
from histree.engine.words.labels import quoted
from histree.protocol.errors import ProtocolError
from histree.protocol.framing import MAX_MESSAGE_BYTES
from histree.protocol.messages import Hello

NEWLINES: Final = {"crlf": "\r\n", "lf": "\n", "cr": "\r"}


@dataclass(frozen=True)
class Lines:
    """The fields are the command line's options. Of the `greeting` lines, the last begins the first response."""

    actions: Sequence[str]
    greeting: int = 0
    match: str | re.Pattern[str] | None = None
    silence: float | None = None
    newline: str | None = None  # by default CRLF to a socket, and LF to a program
    stderr: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.actions, str | bool):
            raise InputError(f"lines is the list of lines that may be sent, and not {quoted(self.actions)}.")
        for action in self.actions:
            if not isinstance(action, str) or "\n" in action or "\r" in action:
                raise InputError(f"{quoted(action)} cannot be sent as a line. Give each action as one line of text.")
        try:
            Hello(tuple(self.actions))
            re.compile(self.match or "")
        except ProtocolError as error:
            raise InputError(f"--actions {error.deed}") from None
        except re.error as error:
            raise InputError(f"--match {quoted(self.match)} is no regular expression: {error}.") from None
        if self.greeting < 0:
            raise InputError(f"--greeting is a number of lines, and cannot be {self.greeting}.")
        if self.silence is not None and not 0 < self.silence < math.inf:
            raise InputError(f"--silence must be more than 0 seconds, such as 0.05, and not {self.silence}.")
        if self.newline is not None and self.newline not in NEWLINES:
            raise InputError(f"--newline is one of {', '.join(NEWLINES)}, and not {quoted(self.newline)}.")


def take_lines(actions: Sequence[str] | None, keywords: dict[str, Any]) -> Lines | None:
    """Take the keywords that belong to `Lines` out of a call's."""
    framing = {each.name: keywords.pop(each.name) for each in fields(Lines)[1:] if each.name in keywords}
    if framing and actions is None:
        raise InputError(f"{next(iter(framing))} goes with lines=[...], the lines that may be sent.")
    return None if actions is None else Lines(actions, **framing)


class Reply:
    """What has come since the last request. Bytes that are not UTF-8 are held as surrogates."""

    def __init__(self, lines: Lines) -> None:
        self.pattern = None if lines.match is None else re.compile(lines.match)
        self._gathers = lines.silence is not None
        self._unended = bytearray()
        self.expect()

    def expect(self, skip: int = 0) -> None:
        """Begin the next reply, after `skip` lines. An unended line, such as a prompt, stays for it."""
        self.lines: list[str] = []
        self.text: str | None = None  # the response, once a line has given it
        self.has_surplus = False  # whether a line followed that would pass for the next reply
        self.is_begun = False
        self._skip = skip
        self._size = 0

    def forget(self) -> None:
        self._unended.clear()

    def feed(self, data: bytes) -> None:
        self._size += len(data)
        if self._size > MAX_MESSAGE_BYTES:
            raise ProtocolError("size", f"wrote a reply over the size limit of {MAX_MESSAGE_BYTES // 2**20} MiB.")
        self._unended += data
        is_late = self.text is not None
        if b"\n" in data:
            *whole, self._unended = self._unended.split(b"\n")
            for line in whole[self._skip :]:
                self._add(_decoded(line), is_late)
            self._skip = max(self._skip - len(whole), 0)
        self.is_begun = bool(self.lines or (self._unended and not self._skip))

    def _add(self, line: str, is_late: bool) -> None:
        self.lines.append(line)
        pattern = self.pattern
        if self.text is None:
            if pattern is not None:
                self.text = self._matched(pattern, line)
            elif not self._gathers:
                self.text = line
        elif not self._gathers and (pattern is None or (is_late and (not pattern.groups or pattern.search(line)))):
            self.has_surplus = True

    def _matched(self, pattern: re.Pattern[str], line: str) -> str | None:
        if not (found := pattern.search(line)):
            return None
        if not pattern.groups:
            return "\n".join(self.lines)
        return next((group for group in found.groups() if group is not None), found[0])

    def is_at_prompt(self) -> bool:
        """Whether the line that has not ended matches. It may only be cut short."""
        waits = self.text is None and self.is_begun and self._unended
        return bool(waits and self.pattern and self.pattern.search(_decoded(self._unended)))

    def end_line(self) -> None:
        """Take the line that has not ended as whole."""
        if self.text is None and self.is_begun and self._unended:
            self._add(_decoded(self._unended), False)
            self.forget()

    def sample(self) -> str:
        return quoted([*self.lines, _decoded(self._unended)][: min(len(self.lines) + bool(self._unended), 7)])


def text_label(text: str) -> str | bytes:
    data = text.encode(errors="surrogateescape")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _decoded(line: bytearray) -> str:
    return line.removesuffix(b"\r").decode(errors="surrogateescape")
