"""Splitting a table for training and testing."""

import math
from collections.abc import Mapping, Sized
from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gramian.arguments import as_real, whole_number
from gramian.data.table import as_table
from gramian.data.vectors import Alignment, is_instance
from gramian.errors import DataError


def train_test_split[Data](data: Data, test_size: float = 0.2, seed: int = 0) -> tuple[Data, Data]:
    """Split a table's rows at random, for training and for testing.

    Args:
        data: A table in memory, or an array.
        test_size: A share between 0 and 1, rounded up to whole rows; or a number of rows.
        seed: It gives the same rows for every kind of table, on any machine.

    Returns:
        The training rows and the test rows, each in the type and the order of `data`.
    """
    rows = _row_count(data)
    seed = whole_number("seed", seed, least=0)
    if isinstance(test_size, Integral) and not isinstance(test_size, bool):
        tested = int(test_size)
    elif 0 < as_real(test_size) < 1:
        # Rounding first keeps 0.07 * 100 from becoming 8.
        tested = max(math.ceil(round(test_size * rows, 6)), 1)
    else:
        raise ValueError(
            f"test_size must be between 0 and 1, or a whole number, not {test_size!r}."
        )
    if not 0 < tested < rows:
        raise DataError(f"A test set of {tested:,} of {rows:,} rows leaves one side empty.")
    # A bit generator's raw stream is fixed for good, where NumPy's shuffles may change.
    keys = np.random.PCG64(seed).random_raw(rows)
    is_tested = np.zeros(rows, dtype=bool)
    is_tested[np.argpartition(keys, tested - 1)[:tested]] = True
    training, test = (_take(data, np.flatnonzero(side)) for side in (~is_tested, is_tested))
    return cast("Data", training), cast("Data", test)


def _row_count(data: Any) -> int:
    if isinstance(data, Mapping):
        alignment = Alignment()
        for name, values in data.items():
            if isinstance(values, str) or not isinstance(values, Sized):
                raise DataError(f"{name!r} must have one value for each row.")
            alignment.add(repr(name), len(values), values)
        return alignment.rows or 0
    if not isinstance(data, np.ndarray) and as_table(data, "data") is None:
        raise DataError(f"data must be a table or an array, not {type(data).__name__}.")
    return len(data)


def _take(data: Any, rows: NDArray[np.intp]) -> Any:
    if isinstance(data, Mapping):
        return {name: _take(values, rows) for name, values in data.items()}
    if isinstance(data, list | tuple | range):
        return [data[row] for row in rows]
    if isinstance(data, np.ndarray) or is_instance(data, "polars", "DataFrame", "Series"):
        return data[rows]
    if is_instance(data, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"):
        from gramian.data.arrow_columns import take_rows

        return take_rows(data, rows)
    return data.take(rows)
