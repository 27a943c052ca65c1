"""One whole column of a source, for what must group or rank all its rows."""

from collections.abc import Iterable

import numpy as np

from gramian import _core
from gramian.arrays import Codes, Mask
from gramian.data.columns import Column, FactorColumn, NumberColumn
from gramian.data.frame import Categories, Level
from gramian.data.levels import MISSING, recode
from gramian.sources.batch import BatchTable
from gramian.sources.findings import Census, ColumnRecord


def gathered(name: str, tables: Iterable[BatchTable], rows: int) -> Column:
    # The pages of whichever go unused are never touched.
    numbers, codes = np.empty(rows), np.empty(rows, np.int32)
    wide: list[tuple[slice, Codes]] = []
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
            if column.integers and np.nanmax(np.abs(numbers[share])) >= 2**53:
                wide.append((share, column.integers()[0].copy()))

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

    def integers() -> tuple[Codes, Mask]:
        """IDs beyond 2^53 would run together as float64."""
        missing = np.isnan(numbers)
        exact = np.where(missing | (np.abs(numbers) >= 2**53), 0, numbers).astype(wide[0][1].dtype)
        for share, values in wide:
            exact[share] = values
        return exact, missing

    return NumberColumn.stored(
        _core.Columns.from_array(numbers),
        logical=record.kind == "logical",
        integers=integers if wide else None,
    )
