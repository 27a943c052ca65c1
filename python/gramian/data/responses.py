"""Several responses, given as the columns of a matrix or a table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gramian.data.numpy_columns import as_array, is_real, stored_columns
from gramian.data.table import as_table
from gramian.data.values import AnyValues, Values, values_of
from gramian.data.vectors import as_column, require_numbers


class Responses(NamedTuple):
    labels: Sequence[Any]
    values: Sequence[AnyValues]
    """One for each."""

    stand_in: Any = None
    """For responses given as arrays: zeros with their length and index, which hold `y`'s place."""


def read_responses(given: Any) -> Responses | None:
    """The columns of a matrix or a table; None unless there are several."""
    if isinstance(given, str) or getattr(given, "ndim", 2) == 1:
        return None
    table = as_table(given, "y")
    if table is None:
        matrix, missing = as_array(given, "y")
        if matrix.ndim != 2 or matrix.shape[1] < 2:
            return None
        labels = [f"y{j + 1}" for j in range(matrix.shape[1])]
        if is_real(matrix):
            values: list[Values] = [
                stored_columns(matrix[:, j], None if missing is None else missing[:, j])
                for j in range(len(labels))
            ]
        else:
            values = [values_of(require_numbers(as_column(y, "y"), "y")) for y in matrix.T]
        stand_in: Any = np.broadcast_to(0.0, len(matrix))
    elif len(labels := list(table.names)) < 2:
        return None
    else:
        values = [values_of(require_numbers(table.column(name), name)) for name in labels]
        index = table.alignment().index
        stand_in = np.broadcast_to(0.0, table.rows)
        if index is not None:
            import pandas as pd

            stand_in = pd.Series(stand_in, index, copy=False)
    return Responses(labels, values, stand_in)
