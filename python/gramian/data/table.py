"""A pandas, polars or Arrow table, or a dict of vectors, read by column name."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np

from gramian.data.columns import Column, FactorColumn
from gramian.data.vectors import Alignment, as_column, is_instance, require_numbers
from gramian.errors import DataError
from gramian.formula.frame import Categories, Floats, Kind
from gramian.text import did_you_mean


class Table:
    """Implements the formula layer's `Frame`. A column is looked at only when it is asked for."""

    def __init__(
        self, names: Sequence[str], read: Callable[[int], Column], alignment: Alignment
    ) -> None:
        self._positions = {name: position for position, name in enumerate(names)}
        self._repeated: frozenset[str] = frozenset()
        if len(self._positions) < len(names):
            self._repeated = frozenset(n for n, count in Counter(names).items() if count > 1)
        self._names = tuple(self._positions)
        self._read = read
        self._columns: dict[str, Column] = {}
        self._alignment = alignment

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    @property
    def rows(self) -> int:
        return self._alignment.rows or 0

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def alignment(self) -> Alignment:
        """For checking other vectors against this table's rows."""
        return copy(self._alignment)

    def column(self, name: str) -> Column:
        if name not in self._columns:
            if name not in self._positions:
                hint = did_you_mean(name, self._names, repr)
                raise DataError(f"The table has no column {name!r}.{hint}")
            if name in self._repeated:
                raise DataError(f"The table has more than one column named {name!r}.")
            self._columns[name] = self._read(self._positions[name])
        return self._columns[name]

    def kind(self, name: str) -> Kind:
        return self.column(name).kind

    def is_text(self, name: str) -> bool:
        column = self.column(name)
        return isinstance(column, FactorColumn) and column.is_text

    def numbers(self, name: str, start: int, stop: int) -> Floats:
        return require_numbers(self.column(name), name).numbers(start, min(stop, self.rows))

    def categories(self, name: str) -> Categories:
        return self.column(name).categories

    def row_label(self, row: int) -> str:
        return f"row {row}"


def as_table(data: Any, label: str) -> Table | None:
    """None if `data` is no kind of table. Adding or dropping its columns later changes nothing."""
    if type(data) is np.ndarray and data.dtype.names is None:
        return None
    if is_instance(data, "pandas", "DataFrame"):
        return _pandas_table(data.copy(deep=False), label)
    if is_instance(data, "polars", "DataFrame"):
        return _vector_table(data.columns, data.get_columns(), label, data.height)
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        return _pyarrow_table(data, label)
    if isinstance(data, np.ndarray) and data.dtype.names is not None:
        data = {name: data[name] for name in data.dtype.names}
    if isinstance(data, Mapping):
        return _vector_table(list(map(str, data)), list(data.values()), label, None)
    return None


def require_table(data: Any, label: str) -> Table:
    table = as_table(data, label)
    if table is None:
        raise DataError(
            f"{label} must be a pandas, polars or Arrow table, or a dict of arrays, not "
            f"{type(data).__name__}."
        )
    return table


def _aligned_to(label: str, rows: int, native: Any = None) -> Alignment:
    alignment = Alignment()
    alignment.add(label, rows, native)
    return alignment


def _pandas_table(frame: Any, label: str) -> Table:
    keys = frame.columns.tolist()
    names = list(map(str, keys))
    return Table(
        names,
        lambda position: as_column(frame[keys[position]], names[position]),
        _aligned_to(label, len(frame), frame),
    )


def _pyarrow_table(table: Any, label: str) -> Table:
    names = table.column_names

    def read(position: int) -> Column:
        import pyarrow as pa

        from gramian.data.arrow_columns import arrow_column

        name, values = names[position], table.column(position)
        # pandas writes an unordered categorical's levels in their declared order.
        from_pandas = pa.types.is_dictionary(values.type) and any(
            column["field_name"] == name and column["pandas_type"] == "categorical"
            for column in (table.schema.pandas_metadata or {}).get("columns", ())
        )
        chunks = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
        return arrow_column(chunks, name, declared_order=from_pandas)

    return Table(names, read, _aligned_to(label, table.num_rows))


def _vector_table(names: list[str], vectors: list[Any], label: str, rows: int | None) -> Table:
    """With no `rows`, the first column that is read says how many there are."""
    alignment = Alignment() if rows is None else _aligned_to(label, rows)

    def read(position: int) -> Column:
        column = as_column(vectors[position], names[position])
        alignment.add(repr(names[position]), column.rows, vectors[position])
        return column

    return Table(names, read, alignment)
