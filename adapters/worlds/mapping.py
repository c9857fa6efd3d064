"""`--map`: the user's function from a response to the label that is learned."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from histree.adapters.environment import Environment, Step
from histree.adapters.worlds.importing import import_object
from histree.adapters.worlds.options import WorldOptions
from histree.adapters.worlds.table import Outcome, Table
from histree.engine.errors import InputError
from histree.engine.words.labels import NOTHING, Label, quoted, to_label


class Mapper:
    def __init__(self, mapping: Callable[[Any], Any] | str) -> None:
        self._function = import_object(mapping) if isinstance(mapping, str) else mapping
        if not callable(self._function):
            raise InputError(f"--map needs a function, and {quoted(mapping)} is none.")

    def __call__(self, response: Any) -> Any:
        if response is NOTHING:
            return response
        try:
            return to_label(self._function(response))
        except Exception as error:
            raise InputError(f"--map failed on {quoted(response)}: {type(error).__name__}: {error}") from error

    def alphabet(self, responses: Iterable[Any] | None) -> tuple[Label, ...] | None:
        return None if responses is None else tuple(dict.fromkeys(map(self, responses)))


def mapped(environment: Environment, options: WorldOptions) -> Environment:
    return environment if options.mapping is None else MappedWorld(environment, Mapper(options.mapping))


class MappedWorld:
    """An environment with its responses mapped. Whatever else it has shows through."""

    response_codes = None

    def __init__(self, environment: Environment, mapper: Mapper) -> None:
        self._environment: Any = environment
        self._mapper = mapper
        self.actions = environment.actions
        self.responses = mapper.alphabet(getattr(environment, "responses", None))
        if getattr(environment, "reset", None) is not None:
            self.reset = self._reset

    def __getattr__(self, name: str) -> Any:
        return getattr(self._environment, name)

    def step(self, action: Any) -> Any:
        return self._mapped(self._environment.step(action))

    def _reset(self, seed: int | None = None) -> Any:
        first = self._environment.reset(seed)
        return None if first is None else self._mapped(first)

    def _mapped(self, reply: Any) -> Step:
        if isinstance(reply, Step):
            return Step(self._mapper(reply.response), reply.done, reply.allowed)
        return Step(self._mapper(reply))

    def known_table(self) -> Table | None:
        table: Table | None = getattr(self._environment, "known_table", lambda: None)()
        if table is None:
            return None

        def mapped(cell: Iterable[Outcome]) -> list[Outcome]:
            return [outcome._replace(response=self._mapper(outcome.response)) for outcome in cell]

        rows = [[mapped(cell) for cell in row] for row in table.rows]
        return replace(table, responses=self.responses or (), starts=mapped(table.starts), rows=rows)
