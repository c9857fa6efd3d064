"""A field with its parents. A parent is a source at a lag: source 0 is the action, and 1 + f is field f."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from histree.engine.code_length import log2
from histree.engine.saving.fields import Fields, Saved, packed, require
from histree.engine.words.parts import MAX_FIELDS

ACTION: Final = 0
MOST_PARENTS: Final = 8
_SOURCES: Final = MAX_FIELDS + 1


def parent_at(source: i64, lag: i64) -> i64:
    return lag * _SOURCES + source


def source_of(parent: i64) -> i64:
    return parent % _SOURCES


def lag_of(parent: i64) -> i64:
    return parent // _SOURCES


def naming_bits(width: i64, depth: i64) -> float:
    """The price of a parent: enough that none of all the pairs which are tried passes by luck."""
    return 2.0 * log2(float((width + 1) * (depth + 1)))


@final
class Family:
    """`concentration` draws the counts of each combination of the parents toward the field's own frequencies."""

    def __init__(self, parents: vec[i64], concentration: float, bits: float) -> None:
        self.parents = parents
        self.concentration = concentration
        self.bits = bits  # of the field on the sample that chose them, with the price of the parents

    def dump(self) -> Fields:
        return {"parents": packed(self.parents), "concentration": self.concentration, "bits": self.bits}

    @staticmethod
    def load(saved: Saved, field: i64, width: i64, depth: i64) -> Family:
        parents = saved.integers("parents", -1, 0, parent_at(width, depth))
        require(len(parents) <= MOST_PARENTS, "causes")
        for parent in parents:
            require(source_of(parent) <= (width if lag_of(parent) > 0 else field), "causes")
        return Family(parents, saved.number("concentration", 1e-9, 1e9), saved.number("bits", -1.0))


def loaded_families(items: list[object], width: i64, depth: i64) -> list[Family]:
    require(len(items) <= width, "causes")
    return [Family.load(Saved(fields), field, width, depth) for field, fields in enumerate(items)]


def same_parents(ours: list[Family], theirs: list[Family]) -> bool:
    return [sorted(list(each.parents)) for each in ours] == [sorted(list(each.parents)) for each in theirs]  # noqa: C414


def unrelated_fields(families: list[Family]) -> list[int]:
    """Those that no action or earlier step tells of, and that tell of no field outside their own number."""
    unrelated = set(range(len(families)))
    for _ in range(len(families)):
        for field, family in enumerate(families):
            for parent in family.parents:
                other = int(source_of(parent)) - 1
                if lag_of(parent) > 0 or field not in unrelated or other not in unrelated:
                    unrelated -= {field, other}
    return sorted(unrelated)
