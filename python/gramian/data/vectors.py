"""Any library's vector, as a column."""

import sys
from typing import Any

import numpy as np

from gramian.data.columns import Column, FactorColumn, NumberColumn
from gramian.data.numpy_columns import array_column, as_array
from gramian.data.pandas_columns import pandas_column, stored_values
from gramian.errors import DataError, about_text


def is_instance(value: object, library: str, *classes: str) -> bool:
    """`isinstance`, without importing a library that the caller has not."""
    if type(value) is np.ndarray or (module := sys.modules.get(library)) is None:
        return False
    # A library that another thread is still importing may not have its classes yet.
    for name in classes:  # noqa: SIM110
        if isinstance(value, getattr(module, name, ())):
            return True
    return False


def as_column(values: Any, name: str) -> Column:
    if type(values) is np.ndarray and values.ndim == 1:
        return array_column(values, None, name)
    if is_instance(values, "pandas", "Series"):
        return pandas_column(stored_values(values), name)
    if is_instance(values, "pandas", "Index") or is_instance(
        values, "pandas.api.extensions", "ExtensionArray"
    ):
        return pandas_column(stored_values(sys.modules["pandas"].Series(values, copy=False)), name)
    if is_instance(values, "polars", "Series"):
        from gramian.data.polars_columns import polars_column, require_recent_polars

        require_recent_polars()
        return polars_column(values, name)
    if is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        from gramian.data.arrow_columns import arrow_column

        return arrow_column(values, name)
    array, missing = as_array(values, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array, missing = array[:, 0], None if missing is None else missing[:, 0]
    if array.ndim != 1:
        found = f"has the shape {array.shape}" if array.ndim else f"is {type(values).__name__}"
        raise DataError(f"{name!r} must have one value for each row, but {found}.")
    return array_column(array, missing, name)


def require_numbers(column: Column, name: str, advice: str = "") -> NumberColumn:
    if isinstance(column, FactorColumn):
        holds = "text" if column.is_text else "categories"
        error = DataError(f"{name!r} holds {holds}, where numbers are needed.{advice}")
        raise about_text(name, error)
    return column


class Alignment:
    """Checks that the vectors for one set of rows have one length, and equal pandas indexes."""

    rows: int | None = None
    index: Any = None
    """The index of the first pandas object that was added, if any was."""

    _first = _first_indexed = ""

    @staticmethod
    def of(name: str, rows: int, index: Any = None) -> Alignment:
        alignment = Alignment()
        alignment.rows, alignment.index = rows, index
        alignment._first = alignment._first_indexed = name
        return alignment

    def copy(self) -> Alignment:
        other = Alignment()
        vars(other).update(vars(self))
        return other

    def add(self, name: str, rows: int, native: Any = None) -> None:
        if self.rows is None:
            self.rows, self._first = rows, name
        elif rows != self.rows:
            raise DataError(f"{name} has {rows:,} rows, but {self._first} has {self.rows:,}.")
        if native is None or not is_instance(native, "pandas", "Series", "DataFrame"):
            return
        if self.index is None:
            self.index, self._first_indexed = native.index, name
        elif not native.index.equals(self.index):
            raise DataError(
                f"{name} and {self._first_indexed} have different pandas indexes, so their rows "
                "may not correspond. Reindex one, or pass .to_numpy() to match rows by position."
            )
