"""The pandas objects that results come in. They keep the arrays they are given, without a copy.

pandas is imported only when a result is asked for, since a fit does not need it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from gramian.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd


def labels(names: Sequence[str], name: str | None = None) -> pd.Index[Any]:
    # A view, so that renaming one result's index leaves the others alone.
    return _index_of(tuple(names), name).view()


# pandas takes as long to make an index of text as a small fit takes in all.
@lru_cache(64)
def _index_of(names: tuple[str, ...], name: str | None) -> pd.Index[Any]:
    import pandas as pd

    return pd.Index(names, name=name)


def numbered(count: int, name: str | None = None, first: int = 0) -> pd.Index[Any]:
    import pandas as pd

    return pd.RangeIndex(first, first + count, name=name)


def text(cells: Sequence[str]) -> Any:
    """A column for `frame`, of the type that pandas gives to text."""
    return labels(cells).values.copy()


def series(values: Floats, names: Sequence[str]) -> pd.Series[float]:
    import pandas as pd

    return pd.Series(values, labels(names), copy=False)


def matrix_frame(values: Floats, index: pd.Index[Any], columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(values, index, labels(columns), copy=False)


def frame(columns: Mapping[str, Any], index: pd.Index[Any] | None = None) -> pd.DataFrame:
    """Each column is a NumPy vector or `text`, as long as the index. No two share memory."""
    import pandas as pd

    return pd.DataFrame(columns, index, copy=False)
