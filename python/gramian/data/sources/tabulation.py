"""The distinct rows of a source's key columns, which stand for all its rows at a small size."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian.data.columns import Column
from gramian.data.frame import Level
from gramian.data.levels import number_codes, row_of_each
from gramian.data.sources.batch import BatchTable
from gramian.data.sources.gathering import Piece, Pieces, narrowed
from gramian.data.sources.records import ColumnRecord


class Tabulation(NamedTuple):
    """Rows of key columns, and some sums over the source's rows that each stands for."""

    pieces: Pieces
    sums: tuple[list[NDArray[Any]], ...]
    """For each batch of the pieces."""

    merges_rows: bool
    """Whether equal rows become one. That is not worth its time where few are equal."""

    @staticmethod
    def of(
        table: BatchTable,
        names: Sequence[str],
        values: Sequence[NDArray[Any]],
        *,
        merges_rows: bool,
    ) -> Tabulation:
        """Each of `values` has a number for each row, to be summed."""
        if not merges_rows:
            return Tabulation(Pieces.of(names, table), ([*map(narrowed, values)],), False)
        records = [ColumnRecord.of(table, name) for name in names]
        return _of_distinct(list(map(table.column, names)), records, values)

    def merged(self, later: Tabulation) -> Tabulation:
        both = Tabulation(
            self.pieces.merged(later.pieces), self.sums + later.sums, self.merges_rows
        )
        # Waiting until the rows have doubled keeps the work linear.
        sizes = [len(sums[0]) for sums in both.sums]
        return both.condensed() if sum(sizes) > 2 * sizes[0] else both

    def condensed(self) -> Tabulation:
        if not self.merges_rows or len(self.sums) == 1:
            return self
        columns = self.pieces.columns()
        return _of_distinct([*columns.values()], [*map(self.pieces.record, columns)], self.totals())

    def totals(self) -> list[NDArray[Any]]:
        """Each kind of sum, for every row."""
        return [np.concatenate(parts) for parts in zip(*self.sums, strict=True)]


def _of_distinct(
    columns: Sequence[Column], records: Sequence[ColumnRecord], values: Sequence[NDArray[Any]]
) -> Tabulation:
    codes, count = np.zeros(columns[0].rows, np.intp), 1
    for column in columns:
        own, levels, _ = column.categories
        # Being missing counts as one more level.
        found, distinct = number_codes(codes * (len(levels) + 1) + (own + np.intp(1)))
        codes, count = found.astype(np.intp), len(distinct)
    rows = row_of_each(codes, count)
    batch = {r.name: Piece.of(column, r, rows) for column, r in zip(columns, records, strict=True)}
    sums = [narrowed(np.bincount(codes, own, count)) for own in values]
    return Tabulation(Pieces((batch,)), (sums,), True)


class KeyLevels(dict[Level, None]):
    """The levels of a key column, in the order that they came."""

    def merged(self, later: KeyLevels) -> KeyLevels:
        # In place, since a copy for each batch would take quadratic time. A retry is harmless.
        self.update(later)
        return self
