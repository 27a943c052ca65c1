"""One whole column of a source, for what must group or rank all its rows."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Floats, Mask
from gramian.data.columns import Column, FactorColumn, NumberColumn
from gramian.data.frame import Categories, Exact, FloatType, Level
from gramian.data.levels import MISSING, recode
from gramian.data.times import TIME_KINDS, Nanoseconds
from gramian.sources.batch import BatchTable
from gramian.sources.findings import Census, ColumnRecord


def gathered(name: str, tables: Iterable[BatchTable], rows: int) -> Column:
    # The pages of whichever go unused are never touched.
    numbers, codes = np.empty(rows), np.empty(rows, np.int32)
    unrounded: list[tuple[slice, Exact]] = []
    storage: FloatType = np.float64
    blanks: list[slice] = []
    places: dict[Level, int] = {}
    declared: set[tuple[Level, Level]] = set()
    record = ColumnRecord(name, None, False, (0, 0))
    for table in tables:
        record = record.merged(table.records([name], hashed=False)[name])
        column, share = table.column(name), slice(table.first_row, table.first_row + table.rows)
        if name in table.blanks:
            blanks.append(share)
        elif isinstance(column, FactorColumn):
            own = column.categories
            codes[share] = recode(
                own.codes, [places.setdefault(v, len(places)) for v in own.levels]
            )
            if not column.is_text:
                declared |= Census.of(own, is_declared=True).declared
        else:
            numbers[share] = column.numbers(0, table.rows)
            if column.storage is not np.float64:
                storage = column.storage
            if exact := _beyond_float64(column, numbers[share]):
                unrounded.append((share, exact._replace(values=exact.values.copy())))

    for share in blanks:
        if record.kind == "factor":
            codes[share] = MISSING
        else:
            numbers[share] = np.nan
    if record.kind == "factor":
        levels = Census(dict.fromkeys(places, 0), frozenset(declared)).levels()
        ranks = {level: rank for rank, level in enumerate(levels)}
        categories = Categories(recode(codes, [ranks[level] for level in places]), levels)
        return FactorColumn(rows, lambda: categories, record.is_text)

    whole = NumberColumn.stored(_core.Columns.from_array(numbers), storage=storage)
    whole.kind, whole.zone = record.kind or "number", record.zone
    if unrounded:
        ticks = {exact.tick for _, exact in unrounded}
        whole.tick = ticks.pop() if len(ticks) == 1 else 1
        join = partial(_joined, unrounded, numbers, whole.tick)
        if whole.kind in TIME_KINDS:
            whole.integers = join
        else:
            whole.decimals, whole.storage = join, np.float64
    return whole


def _beyond_float64(column: NumberColumn, numbers: Floats) -> Exact | None:
    """Times, long decimals and IDs beyond 2^53 would run together as float64."""
    if column.kind == "number" and column.integers and np.nanmax(np.abs(numbers)) < 2**53:
        return None
    return column.exact if column.exact and column.exact.values.dtype.kind != "f" else None


def _joined(
    unrounded: list[tuple[slice, Exact]], numbers: Floats, tick: Nanoseconds
) -> tuple[NDArray[Any], Mask]:
    """As Python's numbers, unless one integer type holds every batch."""
    missing = np.isnan(numbers)
    others = np.where(missing, 0, numbers)
    for share, _ in unrounded:
        others[share] = 0
    dtype = np.result_type(*{exact.values.dtype for _, exact in unrounded})
    is_integer = dtype.kind in "iu" and all(exact.tick == tick for _, exact in unrounded)
    with np.errstate(invalid="ignore"):
        is_integer = is_integer and (others.astype(dtype) == others).all()
    values = others.astype(dtype if is_integer else object)
    for share, exact in unrounded:
        values[share] = exact.values
        if exact.tick != tick:
            values[share] *= exact.tick
    return values, missing
