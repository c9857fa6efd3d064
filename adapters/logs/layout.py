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

FORMATS: Final = ("csv", "jsonl", "characters", "words")
CASES: Final = ("keep", "fold")


@dataclass(frozen=True)
class Layout:
    """None leaves the choice to the reader. For `action` and `episode`, False means that there is no such column."""

    response: str | None = None
    action: str | Literal[False] | None = None
    episode: Sequence[str] | Literal[False] | None = None
    format: str | None = None
    case: str | None = None
    missing: Sequence[Any] = ()
    encoding: str | None = None
    usual: Layout | None = None  # how the model's earlier log was read

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise InputError(f"{quoted(self.format)} is not a format. Use one of: {', '.join(FORMATS)}.")
        if self.case not in (None, *CASES):
            raise InputError(f"case is {quoted(self.case)}. Use one of: {', '.join(CASES)}.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(f"{quoted(self.encoding)} is not an encoding. Use a name such as cp1251.") from None

    @property
    def named(self) -> list[str]:
        """The columns that the user asked for."""
        return [name for name in (self.response, self.action, *(self.episode or ())) if isinstance(name, str)]

    def to_note(self) -> str:
        """What a model keeps of this, so that the next log of the kind needs no options."""
        kept = {name: getattr(self, name) for name in ("response", "action", "episode", "format", "case")}
        return json.dumps({"log": kept | {"missing": [label for label in self.missing if isinstance(label, str)]}})

    def after(self, note: str) -> Layout:
        """This layout, with what a model's note says of its earlier log. A note that is not ours says nothing."""
        try:
            usual = Layout(**json.loads(note)["log"])
            missing = self.missing or list(map(str, usual.missing))
            episode = usual.episode and list(map(str, usual.episode))
        except (ValueError, TypeError, KeyError, RecursionError):
            return self
        return replace(self, usual=replace(usual, episode=episode), case=self.case or usual.case, missing=missing)

    def among(self, names: Sequence[str]) -> Layout:
        """With the usual columns for the roles that the user left open, if these names have them all."""
        if self.usual is None:
            return self
        free = set(map(name_key, names)) - set(map(name_key, self.named))
        roles: dict[str, Any] = {}
        for role in ("response", "action", "episode"):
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

    @property
    def positions(self) -> list[int]:
        return [self.response, *([] if self.action is None else [self.action]), *self.episodes]

    def describe(self, names: Sequence[str]) -> str:
        action = "no actions" if self.action is None else f"actions from {quoted(names[self.action])}"
        episodes = " and ".join(quoted(names[position]) for position in self.episodes)
        return f"responses from {quoted(names[self.response])}, {action}, " + (
            f"episodes from {episodes}" if episodes else "no episodes"
        )


def name_key(name: str) -> str:
    """Equal for names that differ only in letter case, in spacing or in Unicode form."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def choose_columns(names: Sequence[str], layout: Layout, source: str) -> Chosen:
    """Find the columns that the user named, and for the other roles those that bear the role's own name."""
    keys = [name_key(name) for name in names]
    layout = layout.among(names)

    def find(wanted: str, role: str) -> int | None:
        found = [position for position, key in enumerate(keys) if key == name_key(wanted)]
        if len(found) > 1 and wanted in layout.named:
            found = [position for position in found if names[position].strip() == wanted] or found
        if len(found) > 1:
            raise InputError(
                f"{source} has more than one column for the {role}: {listed([names[at] for at in found])}. "
                f"Give its exact name with --{role}, or rename one."
            )
        return found[0] if found else None

    def named(wanted: str, role: str) -> int:
        position = find(wanted, role)
        if position is None:
            raise InputError(f"{source} has no column {quoted(wanted)} for --{role}. Its columns: {listed(names)}.")
        return position

    response = None if layout.response is None else named(layout.response, "response")
    action = named(layout.action, "action") if isinstance(layout.action, str) else None
    episodes = tuple(named(name, "episode") for name in layout.episode or ())
    taken = [position for position in (response, action, *episodes) if position is not None]
    if len(set(taken)) < len(taken):
        raise InputError("A column is given twice. Give --response, --action and --episode different columns.")

    def unasked(role: str) -> int | None:
        position = find(role, role)
        return None if position in taken else position

    if response is None:
        response = unasked("response")
    if response is None:
        present = [position for position, key in enumerate(keys) if key]
        if len(present) != 1 or taken or keys[present[0]] in ("action", "episode"):
            raise InputError(
                f"Cannot tell which column of {source} holds the responses. Name it with --response, and any actions "
                f"with --action. Its columns: {listed(names)}. If it has no columns, use --format words."
            )
        response = present[0]
    if layout.action is None:
        action = unasked("action")
    if layout.episode is None and (episode := unasked("episode")) is not None:
        episodes = (episode,)
    return Chosen(response, action, episodes)


def listed(values: Sequence[Any], most: int = 30) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more
