"""The two kinds of column that every table library's columns become."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Floats, Mask
from gramian.data.frame import Categories, Exact, FloatType, Kind
from gramian.data.identity import identified
from gramian.data.levels import MISSING, number_codes
from gramian.data.times import DAY, TIME_KINDS, Clock, Nanoseconds, in_nanoseconds
from gramian.errors import DataError

type Whole = Callable[[], tuple[NDArray[Any], Mask]]
"""Gives all of a column's values, exactly, and where they are missing."""


@dataclass
class NumberColumn:
    """Numbers, logicals, or dates and durations in days."""

    rows: int
    numbers: Callable[[int, int], Floats]
    """Rows `start:stop` as float64, with NaN where missing."""

    in_place: _core.Columns | None = None
    """The same values, if the core can read them as they are stored."""

    kind: Kind = "number"

    integers: Whole | None = None
    """Of an integer column, or the ticks of times."""

    decimals: Whole | None = None
    storage: FloatType = np.float64
    tick: Nanoseconds = 1
    zone: str | None = None

    @staticmethod
    def stored(
        columns: _core.Columns,
        *,
        logical: bool = False,
        integers: Whole | None = None,
        storage: FloatType = np.float64,
    ) -> NumberColumn:
        def numbers(start: int, stop: int) -> Floats:
            return columns.slice(start, stop).to_float64()

        kind: Kind = "logical" if logical else "number"
        return NumberColumn(columns.rows, numbers, columns, kind, integers, None, storage)

    def as_times(self, clock: Clock, tick: Nanoseconds) -> NumberColumn:
        """These integers as counts of `tick` nanoseconds."""
        per_day = float(DAY / tick)

        def days(start: int, stop: int) -> Floats:
            return self.numbers(start, stop) / per_day

        kind, zone = clock
        return NumberColumn(self.rows, days, None, kind, self.integers, tick=tick, zone=zone)

    @property
    def clock(self) -> Clock | None:
        return Clock(self.kind, self.zone) if self.kind in TIME_KINDS else None

    @cached_property
    def exact(self) -> Exact | None:
        whole = self.integers or self.decimals
        return Exact(*whole(), self.tick) if whole else None

    @cached_property
    def categories(self) -> Categories:
        if self.kind == "logical":
            truth = np.nan_to_num(self.numbers(0, self.rows), nan=MISSING)
            return Categories(truth.astype(np.int8), (False, True))
        whole = self.integers or self.decimals
        codes, distinct = number_codes(*whole() if whole else (self.numbers(0, self.rows),))
        if self.tick != 1:
            distinct = in_nanoseconds(distinct, self.tick)
        found = Categories(codes, tuple(distinct.tolist()))
        if self.storage is np.float64 and distinct.dtype != object:
            return found
        return identified(found, self.storage)

    @cached_property
    def stored_categories(self) -> Categories:
        if self.kind == "logical" or (self.kind == "number" and self.integers):
            return self.categories
        codes, distinct = number_codes(self.numbers(0, self.rows))
        return Categories(codes, tuple(distinct.tolist()))


@dataclass
class FactorColumn:
    """Text, or a declared categorical."""

    rows: int
    encode: Callable[[], Categories]
    """Its levels are the library's own values, of any type."""

    is_text: bool
    storage: FloatType = np.float64

    kind: Kind = "factor"
    zone = clock = exact = None

    @cached_property
    def categories(self) -> Categories:
        return identified(self.encode(), self.storage)

    @cached_property
    def stored_categories(self) -> Categories:
        found = self.encode()
        levels = [
            each if isinstance(each, str | int | float) else str(each) for each in found.levels
        ]
        return found._replace(levels=tuple(levels))


type Column = NumberColumn | FactorColumn

_NARROW_FLOATS: dict[int, FloatType] = {2: np.float16, 4: np.float32}


def float_type(size: int) -> FloatType:
    """The `storage` of floats of this many bytes."""
    return _NARROW_FLOATS.get(size, np.float64)


def from_arrow(
    values: object,
    *,
    logical: bool = False,
    integers: Whole | None = None,
    storage: FloatType = np.float64,
) -> NumberColumn:
    """A polars or pyarrow column that the core reads in place; a date as its stored ticks."""
    columns = _core.Columns.from_arrow(values)
    return NumberColumn.stored(columns, logical=logical, integers=integers, storage=storage)


def blank_column(rows: int) -> NumberColumn:
    return NumberColumn.stored(_core.Columns.from_array(np.broadcast_to(np.nan, rows)))


def unusable(name: str, dtype: object) -> DataError:
    return DataError(
        f"{name!r} holds {dtype}, where real numbers, logicals, dates, text or categories are "
        "needed."
    )
