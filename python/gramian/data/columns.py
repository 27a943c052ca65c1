"""The two kinds of column that every table library's columns become."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from gramian import _core
from gramian.arrays import Codes, Floats, Mask
from gramian.data.frame import Categories, Kind, Level
from gramian.data.levels import MISSING, number_codes
from gramian.errors import DataError

SECONDS_PER_DAY = 86_400
TICKS_PER_DAY: dict[str, int] = {
    unit: SECONDS_PER_DAY * 1000**power
    for power, unit in enumerate(("s", "ms", "us", "ns", "ps", "fs", "as"))
}

_Integers: TypeAlias = Callable[[], tuple[Codes, Mask]]


@dataclass
class NumberColumn:
    """Numbers, logicals, or dates and durations in days."""

    rows: int
    numbers: Callable[[int, int], Floats]
    """Rows `start:stop` as float64, with NaN where missing."""

    in_place: _core.Columns | None = None
    """The same values, if the core can read them as they are stored."""

    kind: Kind = "number"

    integers: _Integers | None = None
    """Of an integer column: the whole of it, exactly, and where it is missing."""

    @staticmethod
    def stored(
        columns: _core.Columns, *, logical: bool = False, integers: _Integers | None = None
    ) -> "NumberColumn":
        def numbers(start: int, stop: int) -> Floats:
            return columns.slice(start, stop).to_float64()

        kind: Kind = "logical" if logical else "number"
        return NumberColumn(columns.rows, numbers, columns, kind, integers)

    @staticmethod
    def converted(values: Any, to_float64: Callable[[Any], Any]) -> "NumberColumn":
        """A polars or pyarrow column that the core cannot read, converted a batch at a time."""

        def numbers(start: int, stop: int) -> Floats:
            return _core.Columns.from_arrow(to_float64(values[start:stop])).to_float64()

        return NumberColumn(len(values), numbers)

    def in_days(self, ticks_per_day: float) -> "NumberColumn":
        return NumberColumn(self.rows, lambda a, b: self.numbers(a, b) / ticks_per_day)

    @cached_property
    def categories(self) -> Categories:
        if self.kind == "logical":
            truth = np.nan_to_num(self.numbers(0, self.rows), nan=MISSING)
            return Categories(truth.astype(np.int8), (False, True))
        values, missing = self.integers() if self.integers else (self.numbers(0, self.rows), None)
        codes, distinct = number_codes(values, missing)
        return Categories(codes, tuple(distinct.tolist()))


@dataclass
class FactorColumn:
    """Text, or a declared categorical."""

    rows: int
    encode: Callable[[], Categories]
    is_text: bool
    kind: Kind = "factor"

    @cached_property
    def categories(self) -> Categories:
        return self.encode()


Column: TypeAlias = NumberColumn | FactorColumn


def from_arrow(
    values: object, *, logical: bool = False, integers: _Integers | None = None
) -> NumberColumn:
    """A polars or pyarrow column that the core reads in place; a date as its stored ticks."""
    return NumberColumn.stored(_core.Columns.from_arrow(values), logical=logical, integers=integers)


def as_levels(values: Sequence[Any]) -> tuple[Level, ...]:
    """A library's category values, as the formula layer takes them."""

    return tuple(
        [value if isinstance(value, str | int | float) else str(value) for value in values]
    )


def unusable(name: str, dtype: object) -> DataError:
    return DataError(
        f"{name!r} holds {dtype}, where real numbers, logicals, dates, text or categories are "
        "needed."
    )
