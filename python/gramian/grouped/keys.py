"""From one or more key columns to a group for each row."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import GroupCodes
from gramian.data.columns import Column, FactorColumn
from gramian.data.frame import changed_kind
from gramian.data.levels import (
    level_counts,
    number_codes,
    pair_codes,
    recode,
    row_of_each,
    sorted_codes,
)
from gramian.data.side_columns import side_column
from gramian.data.table import Table
from gramian.data.times import TIME_KINDS, in_nanoseconds, require_same_clock
from gramian.data.vectors import Alignment, as_column, is_instance
from gramian.errors import DataError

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

    def check_against(self, alignment: Alignment) -> None:
        for name, key in zip(self.by_key, self.given, strict=True):
            alignment.add(repr(name), len(self.codes), None if isinstance(key, str) else key)


def keys_in(by: Any) -> list[Any]:
    """`by` is a column's name or a vector, or a list of them."""
    keys = list(by) if isinstance(by, list | tuple) else [by]
    if not keys or not all(hasattr(key, "__len__") for key in keys):
        raise ValueError(f"by must be a column's name, a vector or a list of them, not {by!r:.60}.")
    return keys


def group_rows(keys: list[Any], table: Table, data: Any = None) -> Partition:
    """`data` is the caller's own table, from which times and decimals are taken in their type."""
    import pandas as pd

    columns = [key for key in keys if isinstance(key, str)]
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
    return Partition(codes.astype(np.int32), index, by_key, keys)


def codes_among(labels: pd.Index[Any], partition: Partition) -> GroupCodes:
    """Each row's place in other `labels`, or -1."""
    return recode(partition.codes, _places_among(labels, partition.labels)).astype(np.int32)


def _places_among(fitted: pd.Index[Any], new: pd.Index[Any]) -> NDArray[np.intp]:
    """Where each new key is among the fitted ones, or -1. Keys match by value, in any type."""
    import pandas as pd

    if not isinstance(fitted, pd.MultiIndex):
        return _places(fitted, new)
    assert isinstance(new, pd.MultiIndex)
    pairs = zip(fitted.levels, new.levels, new.codes, strict=True)
    codes = [_places(known, level)[own] for known, level, own in pairs]
    return pd.MultiIndex.from_arrays(fitted.codes).get_indexer(pd.MultiIndex.from_arrays(codes))


def _places(fitted: pd.Index[Any], new: pd.Index[Any]) -> NDArray[np.intp]:
    if new.empty or (fitted.dtype == new.dtype and fitted.dtype != object):
        return fitted.get_indexer(new)
    known, found = (as_column(keys, str(keys.name)) for keys in (fitted, new))
    kinds = {known.kind, found.kind}
    if len(kinds) > 1 and kinds & set(TIME_KINDS):
        raise changed_kind(repr(fitted.name), known.kind, found.kind)
    require_same_clock(repr(fitted.name), known.zone, found.zone)
    codes, levels, _ = known.categories
    places = {levels[code]: place for place, code in enumerate(codes.tolist())}
    codes, levels, _ = found.categories
    return np.array([places.get(level, -1) for level in levels], np.intp)[codes]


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
        codes, distinct = number_codes(*column.integers())
        if column.clock is None:
            return codes, distinct
        shown: Any = column.clock.as_pandas(in_nanoseconds(distinct, column.tick))
    elif column.decimals is None and column.storage is np.float64:
        return number_codes(column.numbers(0, column.rows))
    else:
        codes, levels, _ = column.categories
        if column.decimals is None:
            return codes, np.array(levels, np.float64)
        shown = np.array(levels, object)
    values = key
    if isinstance(key, str) and data is not None:
        labels = data.keys() if hasattr(data, "keys") else [key]
        values = data[next(label for label in labels if str(label) == key)]
    take = _row_reader(values)
    return codes, take(row_of_each(codes, len(shown))) if take else shown


def _row_reader(values: Any) -> Callable[[NDArray[np.intp]], Any] | None:
    """Reads times or decimals in their own type; None where that would lose digits or a zone."""
    import pandas as pd

    if is_instance(values, "pandas", "Series", "Index"):
        return lambda rows: pd.Index(values.take(rows))
    dtype = getattr(values, "dtype", getattr(values, "type", None))
    is_decimal = "decimal" in str(dtype).lower()
    if is_decimal and is_instance(values, "polars", "Series"):
        return lambda rows: values[rows].to_list()
    if is_decimal and is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return lambda rows: values.take(rows).to_pylist()
    if isinstance(values, list | tuple) or getattr(dtype, "kind", None) == "O":
        return lambda rows: [values[row] for row in rows.tolist()]
    return None
