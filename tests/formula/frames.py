"""Small tables, from lists with None for a missing cell."""

from gramian.data.table import require_table

EXAMPLE = {
    "y": [2.0, 3, 7, 5, 11, 9, 14, 12],
    "x": [1.0, 2, 3, 4, 5, 6, 7, 8],
    "z": [3.0, 1, 4, 1, 5, 9, 2, 6],
    "g": list("aabbbccc"),
}


def table(**columns):
    frame = require_table(columns, "data")
    frame.column(frame.names[0])  # A dict has no number of rows until a column is read.
    return frame


def example(**columns):
    """Eight rows of y, x, z and g, with `columns` added or put in their place."""
    return table(**EXAMPLE | columns)
