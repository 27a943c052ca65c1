"""Several responses, given as the columns of a matrix or a table."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gramian.data.numpy_columns import as_array, is_real, stored_columns
from gramian.data.rows import Feed, feed_of
from gramian.data.table import as_table
from gramian.data.vectors import as_column, require_numbers


class Responses(NamedTuple):
    labels: Sequence[Any]
    feeds: Sequence[Feed]
    """One for each."""

    stand_in: Any = None
    """Of given ones: a single response with their rows and index, to specify a model with."""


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
            feeds: list[Feed] = [
                stored_columns(matrix[:, j], None if missing is None else missing[:, j])
                for j in range(len(labels))
            ]
        else:
            feeds = [feed_of(require_numbers(as_column(y, "y"), "y")) for y in matrix.T]
        stand_in: Any = np.broadcast_to(0.0, len(matrix))
    elif len(labels := list(table.names)) < 2:
        return None
    else:
        feeds = [feed_of(require_numbers(table.column(name), name)) for name in labels]
        index = table.alignment().index
        stand_in = np.broadcast_to(0.0, table.rows)
        if index is not None:
            import pandas as pd

            stand_in = pd.Series(stand_in, index, copy=False)
    return Responses(labels, feeds, stand_in)
