"""From one or more key columns to a group for each row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gramian.arrays import GroupCodes
from gramian.data.columns import Column, FactorColumn
from gramian.data.levels import level_counts, number_codes, pair_codes, recode, sorted_codes
from gramian.data.table import Table, require_table
from gramian.data.vectors import Alignment, is_instance
from gramian.errors import DataError
from gramian.model.side_columns import side_column

if TYPE_CHECKING:
    import pandas as pd


class Partition(NamedTuple):
    codes: GroupCodes
    """Each row's place in `labels`, or -1 where a key is missing."""

    labels: pd.Index[Any]
    """The keys that occur, in order."""

    by_key: dict[str, Any]
    """Each key's own codes."""

    given: list[Any]
    table: Table

    @property
    def columns(self) -> list[str]:
        """The keys that were given as a column's name."""
        return [key for key in self.given if isinstance(key, str)]

    def check_against(self, alignment: Alignment) -> None:
        for name, key in zip(self.by_key, self.given, strict=True):
            alignment.add(repr(name), len(self.codes), None if isinstance(key, str) else key)


def group_rows(by: Any, data: Any, label: str = "data") -> Partition:
    """`by` is a column's name or a vector, or a list of them."""
    import pandas as pd

    keys = list(by) if isinstance(by, list | tuple) else [by]
    columns = [key for key in keys if isinstance(key, str)]
    if not keys or not all(hasattr(key, "__len__") for key in keys):
        raise ValueError(f"by must be a column's name, a vector or a list of them, not {by!r:.60}.")
    table = require_table(data, label)
    alignment = table.alignment()
    by_key: dict[str, Any] = {}
    levels = []
    for number, key in enumerate(keys, start=1):
        name = key if isinstance(key, str) else str(getattr(key, "name", None) or "")
        if not isinstance(key, str) and (not name or name in by_key or name in columns):
            name = f"key {number}"
        if name in by_key:
            raise DataError(f"by names {name!r} twice.")
        column = side_column(key, "by", table, alignment)
        alignment.add(repr(name), column.rows, None)
        by_key[name], distinct = _encode(column, data, key)
        levels.append(pd.Index(distinct, name=name, copy=False))

    codes, *others = by_key.values()
    places = [np.arange(len(levels[0]))]
    for other, level in zip(others, levels[1:], strict=True):
        codes, distinct = pair_codes(codes, other, len(level))
        earlier, own = np.divmod(distinct, max(len(level), 1))
        places = [*(place[earlier] for place in places), own]
    index = pd.MultiIndex(levels, places, names=list(by_key)) if others else levels[0]  # type: ignore[arg-type]
    return Partition(codes.astype(np.int32), index, by_key, keys, table)


def _encode(column: Column, data: Any, key: Any) -> tuple[Any, Any]:
    """Codes into the values that occur: in their declared order, or else sorted."""
    if isinstance(column, FactorColumn) or column.kind == "logical":
        codes, levels, ordered = column.categories
        distinct = np.array(levels, object)
        if not ordered:
            codes, distinct = sorted_codes(codes, distinct)
        occurs = level_counts(codes, len(distinct)) > 0
        if not occurs.all():
            codes = recode(codes, occurs.cumsum() - 1)
        return codes, distinct[occurs].tolist()
    if column.integers is not None:
        return number_codes(*column.integers())
    values = key
    if isinstance(key, str):
        labels = data.keys() if hasattr(data, "keys") else [key]
        values = data[next(label for label in labels if str(label) == key)]
    if column.in_place is None or str(getattr(values, "dtype", "")) == "object":
        return _encode_as_stored(values)
    return number_codes(column.numbers(0, column.rows))


def _encode_as_stored(values: Any) -> tuple[Any, Any]:
    """As numbers, dates and decimals would lose their type, and their last digits."""
    import pandas as pd

    if is_instance(values, "pandas", "Series", "Index"):
        return pd.factorize(values, sort=True)
    codes, distinct = pd.factorize(pd.Series(np.asanyarray(values)), sort=True)
    # polars and Arrow give NumPy their times in UTC.
    stored = getattr(values, "dtype", getattr(values, "type", None))
    zone = getattr(stored, "time_zone", None) or getattr(stored, "tz", None)
    return codes, pd.DatetimeIndex(distinct, tz="UTC").tz_convert(zone) if zone else distinct
