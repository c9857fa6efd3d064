"""The seven messages. Each is frozen, and checked when it is built."""

from __future__ import annotations

from collections import Counter
from dataclasses import MISSING, dataclass, fields
from typing import Any, Final, TypeAlias

from histree.engine.errors import InputError
from histree.engine.words.codes import Code
from histree.engine.words.labels import NOTHING, Label, Mark, quoted, to_label
from histree.protocol.errors import ProtocolError

VERSION: Final = 1


@dataclass(frozen=True, slots=True)
class Hello:
    """The environment's alphabets. `responses=None` is an open alphabet."""

    actions: tuple[Label, ...]
    responses: tuple[Label, ...] | None = None
    action_codes: tuple[str, ...] | None = None
    response_codes: tuple[str, ...] | None = None
    resettable: bool = False
    name: str | None = None

    def __post_init__(self) -> None:
        _set_alphabet(self, "actions", "action_codes")
        if self.responses is not None:
            _set_alphabet(self, "responses", "response_codes")
        elif self.response_codes is not None:
            raise _invalid(self, "response_codes", "It needs responses.")
        _require(self, "resettable", bool, "true or false")
        _require(self, "name", str | None, "a string")


@dataclass(frozen=True, slots=True)
class Reset:
    """Start an episode."""

    seed: int | None = None

    def __post_init__(self) -> None:
        if self.seed is not None and (type(self.seed) is not int or not -(2**63) <= self.seed < 2**64):
            raise _invalid(self, "seed", "It must be an integer of 64 bits at most.")


@dataclass(frozen=True, slots=True)
class Ready:
    """An episode has started. `allowed=None` is every action."""

    response: Label | Mark = NOTHING
    allowed: tuple[Label, ...] | None = None

    def __post_init__(self) -> None:
        if self.response is not NOTHING:
            _set_label(self, "response")
        _set_allowed(self, done=False)


@dataclass(frozen=True, slots=True)
class Act:
    """Take an action."""

    action: Label

    def __post_init__(self) -> None:
        _set_label(self, "action")


@dataclass(frozen=True, slots=True)
class Respond:
    """The answer to an action."""

    response: Label
    done: bool = False
    allowed: tuple[Label, ...] | None = None

    def __post_init__(self) -> None:
        _set_label(self, "response")
        _require(self, "done", bool, "true or false")
        _set_allowed(self, self.done)


@dataclass(frozen=True, slots=True)
class Bye:
    """The sender is leaving, and nothing is wrong."""

    reason: str | None = None

    def __post_init__(self) -> None:
        _require(self, "reason", str | None, "a string")


@dataclass(frozen=True, slots=True)
class Error:
    """The sender cannot go on."""

    code: str | int
    message: str

    def __post_init__(self) -> None:
        _require(self, "code", str | int, "a string")
        _require(self, "message", str, "a string")
        # An exception's text may quote a file name that is not Unicode, and must still get through.
        object.__setattr__(self, "message", self.message.encode(errors="backslashreplace").decode())


Message: TypeAlias = Hello | Reset | Ready | Act | Respond | Bye | Error

_KINDS: Final[dict[str, type[Message]]] = {
    kind.__name__.lower(): kind for kind in (Hello, Reset, Ready, Act, Respond, Bye, Error)
}
_DEFAULTS: Final = {kind: {field.name: field.default for field in fields(kind)} for kind in _KINDS.values()}


def type_name(message: Message) -> str:
    return type(message).__name__.lower()


def to_map(message: Message) -> dict[str, Any]:
    """A message as it travels: an optional key with nothing to say is left out."""
    entries: dict[str, Any] = {"type": type_name(message)}
    if isinstance(message, Hello):
        entries["version"] = VERSION
    for key, default in _DEFAULTS[type(message)].items():
        if (value := getattr(message, key)) is not default:
            entries[key] = value
    return entries


def from_map(entries: dict[Any, Any]) -> Message:
    """The message that a map holds. Unknown keys are ignored."""
    if "type" not in entries:
        raise ProtocolError("message", f"sent a map with no type: {quoted(entries)}.")
    name = entries["type"]
    if not isinstance(name, str) or name not in _KINDS:
        raise ProtocolError("message", f"sent the unknown type {quoted(name)}. The types are {', '.join(_KINDS)}.")
    kind = _KINDS[name]
    if kind is Hello and (type(version := entries.get("version")) is not int or version != VERSION):
        speaks = f"speaks protocol version {quoted(version)}" if "version" in entries else "sent hello with no version"
        raise ProtocolError("version", f"{speaks}, and this histree speaks version {VERSION}.")
    values = {}
    for key, default in _DEFAULTS[kind].items():
        if key in entries:
            values[key] = entries[key]
            if values[key] is None and key not in ("action", "response"):
                raise ProtocolError("message", f"sent {name} with nil for {key}. Give a value, or leave the key out.")
        elif default is MISSING:
            raise ProtocolError("message", f"sent {name} with no {key}.")
    return kind(**values)


def _invalid(message: Message, key: str, why: str, code: str = "message") -> ProtocolError:
    return ProtocolError(code, f"gave {key} = {quoted(getattr(message, key))} in {type_name(message)}. {why}")


def _require(message: Message, key: str, kind: Any, in_words: str) -> None:
    if not isinstance(getattr(message, key), kind):
        raise _invalid(message, key, f"It must be {in_words}.")


def _set_label(message: Message, key: str) -> None:
    try:
        object.__setattr__(message, key, to_label(getattr(message, key)))
    except InputError as error:
        raise ProtocolError("label", f"gave a bad {key}. {error}") from None


def _set_labels(message: Message, key: str) -> tuple[Any, ...]:
    _require(message, key, tuple | list, "an array")
    try:
        labels = tuple(map(to_label, getattr(message, key)))
    except InputError as error:
        raise ProtocolError("label", f"gave a bad label in {key}. {error}") from None
    object.__setattr__(message, key, labels)
    return labels


def _set_allowed(message: Ready | Respond, done: bool) -> None:
    if message.allowed is not None and not _set_labels(message, "allowed") and not done:
        raise _invalid(message, "allowed", "It may be empty only when the episode is done.", "allowed")


def _set_alphabet(hello: Hello, key: str, codes_key: str) -> None:
    labels = _set_labels(hello, key)
    if not labels:
        raise _invalid(hello, key, "An alphabet cannot be empty.", "alphabet")
    if len(set(labels)) < len(labels):
        twice = quoted(Counter(labels).most_common(1)[0][0])
        raise _invalid(hello, key, f"{twice} is a duplicate: equal labels, such as 1 and True, are one.", "alphabet")
    if getattr(hello, codes_key) is None:
        return
    words = _set_labels(hello, codes_key)
    if len(words) != len(labels) or not all(isinstance(word, str) for word in words):
        raise _invalid(hello, codes_key, f"It needs a string of 0 and 1 for each of {len(labels)} {key}.", "alphabet")
    try:
        Code(list(words))
    except InputError as error:
        raise _invalid(hello, codes_key, str(error), "alphabet") from None
