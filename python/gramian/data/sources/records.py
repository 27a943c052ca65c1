"""What a reading shows of a source's columns, and whether a later one shows the same."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from gramian import _core
from gramian.data.columns import Column, NumberColumn
from gramian.data.frame import KIND_WORDS, Kind
from gramian.data.sources.batch import BatchTable
from gramian.data.sources.source import changed
from gramian.errors import DataError, ReorderedError


class ColumnRecord(NamedTuple):
    name: str
    kind: Kind | None = None
    """None while it has had no value, since a blank column's type is only its writer's guess."""

    is_text: bool = False
    zone: str | None = None

    @staticmethod
    def of(table: BatchTable, name: str) -> ColumnRecord:
        if name in table.blanks:
            return ColumnRecord(name)
        column = table.column(name)
        return ColumnRecord(name, column.kind, table.is_text(name), column.zone)

    def merged(self, later: ColumnRecord) -> ColumnRecord:
        if self.kind and later.kind and self.kind != later.kind:
            raise DataError(
                f"The column {self.name!r} is {KIND_WORDS[self.kind]} in earlier rows, and "
                f"{KIND_WORDS[later.kind]} in later ones. Give it one type throughout."
            )
        zones = [record.zone or "UTC" for record in (self, later)]
        if self.kind and later.kind and zones[0] != zones[1]:
            raise DataError(
                f"The column {self.name!r} is in the time zone {zones[0]} in earlier rows, and in "
                f"{zones[1]} in later ones. Give it one zone throughout."
            )
        is_text = self.is_text or later.is_text
        return ColumnRecord(self.name, self.kind or later.kind, is_text, self.zone or later.zone)


class Record(NamedTuple):
    """Of consecutive rows."""

    rows: int
    columns: Mapping[str, ColumnRecord]
    fingerprint: _core._Fingerprint | None
    """Of all those columns, unless the source notices changes for itself."""

    @staticmethod
    def of(table: BatchTable, names: Sequence[str], *, hashed: bool) -> Record:
        columns = {name: ColumnRecord.of(table, name) for name in names}
        if not hashed:
            return Record(table.rows, columns, None)
        stand_ins = [_stand_in(table.column(name)) for name in names]
        return Record(table.rows, columns, _core.fingerprint(stand_ins))

    def merged(self, later: Record) -> Record:
        columns = self.columns
        if columns != later.columns:
            columns = {name: own.merged(later.columns[name]) for name, own in columns.items()}
        prints = self.fingerprint, later.fingerprint
        joined = _core.join_fingerprints(prints[0], prints[1]) if prints[0] and prints[1] else None
        return Record(self.rows + later.rows, columns, joined)

    def require_kinds(self, later: Record) -> None:
        for name, column in later.columns.items():
            if column.kind not in (None, self.columns[name].kind):
                raise changed(f"the column {name!r} has another type")

    def require_same(self, later: Record | None, *, in_order: bool) -> None:
        """Raises unless another whole reading gave these rows."""
        if later is None or later.rows != self.rows:
            raise changed(f"it has {'more' if later and later.rows > self.rows else 'fewer'} rows")
        if self.fingerprint is None or later.fingerprint is None:
            return
        (order, _, rows, columns), (new_order, _, new_rows, new_columns) = (
            self.fingerprint,
            later.fingerprint,
        )
        for name, before, now in zip(self.columns, columns, new_columns, strict=True):
            if before != now:
                raise changed(f"the column {name!r} differs")
        if rows != new_rows:
            raise changed("its values are in other rows")
        if in_order and order != new_order:
            raise ReorderedError(
                "the source gives its rows in another order each time it is read, and this result "
                "is by row. Sort it, as with ORDER BY, and fit it again"
            )


def _stand_in(column: Column) -> _core.Columns:
    """Numbers that are missing where the column is, and do not depend on how it is coded."""
    if isinstance(column, NumberColumn):
        return column.in_place or _core.Columns.from_array(column.numbers(0, column.rows))
    codes, levels, _ = column.categories
    hashes = [crc32(str(level).encode(errors="surrogatepass")) for level in levels]
    return _core.Columns.from_array(np.array([*hashes, np.nan]).take(codes))
