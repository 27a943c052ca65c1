"""One batch of a source, as a table that knows its place."""

import math
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np

from gramian import _core
from gramian.data.columns import Column, FactorColumn, NumberColumn, blank_column
from gramian.data.rows import Feed, feed_of, zeros
from gramian.data.table import Table, require_table
from gramian.data.vectors import require_numbers
from gramian.errors import DataError
from gramian.formula.labels import level_labels
from gramian.sources.findings import ColumnRecord


class BatchTable(Table):
    """It has all the source's `names`, for `.` and for hints, but only `columns` were read.

    A column with no values is one of numbers, whatever its type.
    """

    def __init__(
        self, native: object, names: Sequence[str], columns: Sequence[str], first_row: int
    ) -> None:
        table = require_table(native, "Each batch")
        for name in columns:
            if name not in table:
                raise DataError(f"The batch from row {first_row} on has no column {name!r}.")
        read = {name: table.column(name) for name in columns}
        self.first_row = first_row
        self.blanks = {name for name, column in read.items() if _is_blank(column)}
        for name in self.blanks:
            read[name] = blank_column(table.rows)
        super().__init__(names, lambda position: read[names[position]], table.alignment())

    def row_label(self, row: int) -> str:
        return super().row_label(self.first_row + row)

    def records(self, columns: Iterable[str], *, hashed: bool) -> dict[str, ColumnRecord]:
        return {
            name: ColumnRecord(
                name,
                None if name in self.blanks else self.kind(name),
                self.is_text(name),
                _core.fingerprint(self._stand_in(name)) if hashed else (0, self.rows),
                self.zone(name),
            )
            for name in columns
        }

    def side_input(self, name: str, *, is_screen: bool) -> Feed:
        """Weights, or a column that only drops the rows where it is missing."""
        if not is_screen:
            return feed_of(require_numbers(self.column(name), name))
        missing = np.isnan(self._stand_in(name).to_float64())
        return zeros(self.rows, missing)

    def _stand_in(self, name: str) -> _core.Columns:
        """Numbers that are missing where the column is, and do not depend on how it is coded."""
        column = self.column(name)
        if isinstance(column, NumberColumn):
            return column.in_place or _core.Columns.from_array(column.numbers(0, self.rows))
        codes, levels, _ = column.categories
        hashes = [crc32(label.encode(errors="surrogatepass")) for label in level_labels(levels)]
        return _core.Columns.from_array(np.array([*hashes, np.nan]).take(codes))


def _is_blank(column: Column) -> bool:
    if isinstance(column, FactorColumn):
        return not column.categories.levels
    # The first row nearly always settles it.
    if column.rows and not math.isnan(column.numbers(0, 1).item()):
        return False
    ends = (min(column.rows, 1024), column.rows)
    return all(np.isnan(column.numbers(0, stop)).all() for stop in ends)
