"""What the user says about a log, and the choice of its columns."""

from __future__ import annotations

import codecs
import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, Literal

from histree.engine.errors import InputError
from histree.engine.words.labels import quoted

FORMATS: Final = ("csv", "wide", "jsonl", "xes", "fasta", "abbadingo", "characters", "words")
CASES: Final = ("keep", "fold")
TOTALS: Final = ("keep", "drop")
_REMEMBERED: Final = ("response", "action", "episode", "time", "time_format", "format", "case", "numbers")


@dataclass(frozen=True)
class Layout:
    """None leaves the choice to the reader. For `action`, `episode` and `time`, False means no such column."""

    response: str | None = None
    action: str | Literal[False] | None = None
    episode: Sequence[str] | Literal[False] | None = None
    format: str | None = None
    case: str | None = None
    missing: Sequence[Any] = ()
    encoding: str | None = None
    time: str | Literal[False] | None = None
    time_format: str | None = None
    numbers: str | None = None
    totals: str | None = None
    usual: Layout | None = None  # how the model's earlier log was read

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"{quoted(self.format)} is not a format. Use one of: {', '.join(FORMATS)}.")
        for name, choices in ("case", CASES), ("numbers", CASES), ("totals", TOTALS):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {quoted(value)}. Use one of: {', '.join(choices)}.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(f"{quoted(self.encoding)} is not an encoding. Use a name such as cp1251.") from None

    @staticmethod
    def asked(**options: Any) -> Layout:
        """From what a user gives, where an empty name means that there is no such column."""
        options |= {role: False for role in ("action", "time") if options[role] == ""}
        if options["episode"]:
            options["episode"] = [name for name in options["episode"] if name] or False
        return Layout(**options)

    @property
    def named(self) -> list[str]:
        """The columns that the user asked for."""
        names = self.response, self.action, *(self.episode or ()), self.time
        return [name for name in names if isinstance(name, str)]

    def to_note(self) -> str:
        """What a model keeps of this, so that the next log of the kind needs no options."""
        kept = {name: getattr(self, name) for name in _REMEMBERED}
        return json.dumps({"log": kept | {"missing": [label for label in self.missing if isinstance(label, str)]}})

    def after(self, note: str) -> Layout:
        """This layout, with what a model's note says of its earlier log. A note that is not ours says nothing."""
        try:
            usual = Layout(**json.loads(note)["log"])
            missing = self.missing or list(map(str, usual.missing))
            episode = usual.episode and list(map(str, usual.episode))
        except (ValueError, TypeError, KeyError, RecursionError):
            return self
        kept: dict[str, Any] = {
            name: getattr(self, name) or getattr(usual, name) for name in ("case", "numbers", "time_format")
        }
        return replace(self, usual=replace(usual, episode=episode), missing=missing, **kept)

    def among(self, names: Sequence[str]) -> Layout:
        """With the usual columns for the roles that the user left open, if these names have them all."""
        if self.usual is None:
            return self
        free = set(map(name_key, names)) - set(map(name_key, self.named))
        roles: dict[str, Any] = {}
        for role in ("response", "action", "episode", "time"):
            alone: dict[str, Any] = {role: getattr(self.usual, role)}
            if getattr(self, role) is None and free.issuperset(map(name_key, Layout(**alone).named)):
                roles |= alone
        return replace(self, **roles)


@dataclass(frozen=True)
class Chosen:
    """Positions among a log's columns."""

    response: int
    action: int | None
    episodes: tuple[int, ...]
    time: int | None = None  # that orders the rows
    watched: int | None = None  # a column that looks like times, if none was asked for
    hour: int | None = None  # the time of day, where that of the other two is only a day

    @property
    def clock(self) -> int | None:
        return self.watched if self.time is None else self.time

    @property
    def positions(self) -> list[int]:
        places = self.response, self.action, *self.episodes, self.hour, self.clock
        return [at for at in places if at is not None]

    def describe(self, names: Sequence[str], otherwise: str = "no episodes") -> str:
        action = "no actions" if self.action is None else f"actions from {quoted(names[self.action])}"
        episodes = " and ".join(quoted(names[position]) for position in self.episodes)
        episodes = f"episodes from {episodes}" if episodes else otherwise
        order = "" if self.time is None else f", in order of {quoted(names[self.time])}"
        order += f" and {quoted(names[self.hour])}" if order and self.hour is not None else ""
        return f"responses from {quoted(names[self.response])}, {action}, {episodes}{order}"


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, in spacing or in Unicode form."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def _find(wanted: str, role: str, names: Sequence[str], source: str, asked: bool) -> int | None:
    found = [position for position, name in enumerate(names) if name_key(name) == name_key(wanted)]
    if len(found) > 1 and asked:
        found = [position for position in found if names[position].strip() == wanted] or found
    if len(found) > 1:
        raise InputError(
            f"{source} has more than one column for the {role}: {listed([names[at] for at in found])}. "
            f"Give its exact name with --{role}, or rename one."
        )
    return found[0] if found else None


def position_of(wanted: str, role: str, names: Sequence[str], source: str) -> int:
    position = _find(wanted, role, names, source, asked=True)
    if position is None:
        raise InputError(f"{source} has no column {quoted(wanted)} for --{role}. Its columns: {listed(names)}.")
    return position


def choose_columns(names: Sequence[str], layout: Layout, source: str) -> Chosen:
    """Find the columns that the user named, and for the other roles those that bear the role's own name."""
    keys = [name_key(name) for name in names]
    layout = layout.among(names)
    response = None if layout.response is None else position_of(layout.response, "response", names, source)
    action = position_of(layout.action, "action", names, source) if isinstance(layout.action, str) else None
    time = position_of(layout.time, "time", names, source) if isinstance(layout.time, str) else None
    episodes = tuple(position_of(name, "episode", names, source) for name in layout.episode or ())
    taken = [position for position in (response, action, time, *episodes) if position is not None]
    if len(set(taken)) < len(taken):
        raise InputError("A column is given twice. Give --response, --action, --episode and --time different columns.")

    def unasked(role: str) -> int | None:
        position = _find(role, role, names, source, asked=False)
        return None if position in taken else position

    if response is None:
        response = unasked("response")
    if response is None:
        present = [position for position, key in enumerate(keys) if key]
        if len(present) != 1 or taken or keys[present[0]] in ("action", "episode"):
            way_out = "If each row is an episode, with a column for each step, use --format wide."
            if not re.search(r"\d", " ".join(names[1:])):
                way_out += " If it has no columns, use --format words."
            raise InputError(
                f"Cannot tell which column of {source} holds the responses. Name it with --response, and any actions "
                f"with --action. Its columns: {listed(names)}. {way_out}"
            )
        response = present[0]
    if layout.action is None:
        action = unasked("action")
    if layout.episode is None and (episode := unasked("episode")) is not None:
        episodes = (episode,)
    return Chosen(response, action, episodes, time)


def listed(values: Sequence[Any], most: int = 30) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more
