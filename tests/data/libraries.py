"""One pandas table, as each kind of table that a user may hold."""

import pandas as pd
import polars as pl
import pyarrow as pa


def _polars(frame):
    """With the declared order of a categorical, which polars keeps only in an Enum."""
    enums = {
        name: pl.Enum(dtype.categories.tolist())
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }
    return pl.from_pandas(frame).cast(enums)


LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": _polars,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "dict": lambda frame: {name: frame[name].values for name in frame},
}
