"""Float Series for results, made as cheaply as pandas allows."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

SeriesMaker = Callable[[Floats, "pd.Index[Any]"], "pd.Series[float]"]


@cache
def series_maker() -> SeriesMaker:
    """A function of values and an index that copies neither.

    The public constructor's checks take as long as a whole small fit. The way around them is not
    public, so it is taken only if it gives the same object with the pandas that is installed.
    """
    import pandas as pd

    def checked(values: Floats, index: "pd.Index[Any]") -> "pd.Series[float]":
        return pd.Series(values, index=index, copy=False)

    sample: Any = checked(np.zeros(1), pd.Index(["a"]))

    def unchecked(values: Floats, index: "pd.Index[Any]") -> Any:
        series = sample._from_mgr(sample._mgr.from_array(values, index), None)
        series.__dict__["_name"] = None
        return series

    try:
        probe = unchecked(np.zeros(1), sample.index)
        same = vars(probe).keys() == vars(sample).keys() and probe.equals(sample)
    except (AttributeError, TypeError):
        same = False
    return unchecked if same else checked
