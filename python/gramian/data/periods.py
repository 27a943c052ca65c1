"""pandas periods that arrive in an Arrow or polars column."""

import json

from gramian.arrays import Codes, Mask
from gramian.data.columns import Column
from gramian.data.numpy_columns import time_column
from gramian.errors import DataError

PERIOD_EXTENSION = "pandas.period"
"""The Arrow extension type in which pandas stores periods."""


def period_column(ordinals: Codes, missing: Mask, metadata: str | bytes, name: str) -> Column:
    """Periods as Arrow stores them: counts since 1970, and JSON that names their frequency."""
    import pandas as pd

    frequency = json.loads(metadata)["freq"]
    try:
        dtype = pd.PeriodDtype(frequency)
    except TypeError, ValueError:
        raise DataError(
            f"{name!r} holds periods of the frequency {frequency!r}, which this version of pandas "
            "does not know. Store them as dates."
        ) from None
    starts = pd.arrays.PeriodArray(ordinals, dtype=dtype).to_timestamp()
    return time_column(starts.to_numpy(), missing, name)
