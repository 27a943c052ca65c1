"""The two kinds of column that every table library's columns become."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from gramian import _core
from gramian.errors import DataError
from gramian.formula.frame import Categories, Codes, Floats, Kind, Level
from gramian.formula.levels import MISSING, recode

SECONDS_PER_DAY = 86_400
TICKS_PER_DAY: dict[str, int] = {
    unit: SECONDS_PER_DAY * 1000**power for power, unit in enumerate(("s", "ms", "us", "ns"))
}


@dataclass
class NumberColumn:
    """Numbers, logicals, or dates and durations in days."""

    rows: int
    numbers: Callable[[int, int], Floats]
    """Rows `start:stop` as float64, with NaN where missing."""

    in_place: _core.Columns | None = None
    """The same values, if the core can read them as they are stored."""

    kind: Kind = "number"

    @staticmethod
    def stored(columns: _core.Columns, *, logical: bool = False) -> "NumberColumn":
        def numbers(start: int, stop: int) -> Floats:
            return columns.slice(start, stop).to_float64()

        return NumberColumn(columns.rows, numbers, columns, "logical" if logical else "number")

    def in_days(self, ticks_per_day: float) -> "NumberColumn":
        return NumberColumn(self.rows, lambda a, b: self.numbers(a, b) / ticks_per_day)

    @cached_property
    def categories(self) -> Categories:
        import pandas as pd

        values = self.numbers(0, self.rows)
        if self.kind == "logical":
            return Categories(np.nan_to_num(values, nan=MISSING).astype(np.int8), (False, True))
        codes, distinct = pd.factorize(values)
        return sorted_categories(codes, distinct.tolist())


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


def as_levels(values: Sequence[Any]) -> tuple[Level, ...]:
    """A library's category values, as the formula layer takes them."""

    def level(value: Any) -> Level:
        if isinstance(value, str | bool | float):
            return value
        # Beyond 15 digits, neighbouring whole numbers would share a label.
        return float(value) if isinstance(value, int) and abs(value) < 10**15 else str(value)

    return tuple(map(level, values))


def sorted_categories(codes: Codes, distinct: Sequence[Any]) -> Categories:
    """Renumber codes into `distinct` so that the levels are sorted."""
    order = sorted(range(len(distinct)), key=distinct.__getitem__)
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return Categories(recode(codes, ranks.tolist()), as_levels([distinct[i] for i in order]))


def unusable(name: str, dtype: object) -> DataError:
    return DataError(
        f"{name!r} holds {dtype}, where real numbers, logicals, dates, text or categories are "
        "needed."
    )
