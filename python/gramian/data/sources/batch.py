"""One batch of a source, as a table that knows its place."""

import math
from collections.abc import Sequence

import numpy as np

from gramian.data.columns import Column, FactorColumn, blank_column
from gramian.data.sources.source import Header
from gramian.data.table import Table, require_table
from gramian.data.vectors import Alignment
from gramian.errors import DataError


class BatchTable(Table):
    """It has all the source's names, for `.` and for hints, but only `columns` were read.

    A column with no values is one of numbers, whatever its type.
    """

    def __init__(
        self, header: Header, columns: Sequence[str], native: object, first_row: int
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
        names = header.names + header.stored_index
        super().__init__(
            names,
            lambda place: read[names[place]],
            Alignment.of("the batch", table.rows),
            header.stored_index,
        )

    def row_label(self, row: int) -> str:
        return super().row_label(self.first_row + row)


def _is_blank(column: Column) -> bool:
    if isinstance(column, FactorColumn):
        return not column.categories.levels
    # The first row nearly always settles it.
    if column.rows and not math.isnan(column.numbers(0, 1).item()):
        return False
    ends = (min(column.rows, 1024), column.rows)
    return all(np.isnan(column.numbers(0, stop)).all() for stop in ends)
