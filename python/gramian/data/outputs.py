"""The pandas objects that results come in. They take over the arrays that they are given.

pandas spends longer on inferring types and labels than a small fit takes, so here it infers none.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

# The names of a few models' coefficients and terms, and the columns of each kind of result.
_CACHED_LABELS = 64


def labels(names: Sequence[str], name: str | None = None) -> pd.Index[Any]:
    # A view, so that renaming one result's index leaves the others alone.
    return _shared_labels(tuple(names), name).view()


def numbered(count: int, name: str | None = None, first: int = 0) -> pd.Index[Any]:
    import pandas as pd

    return pd.RangeIndex(first, first + count, name=name)


def text(cells: Sequence[str]) -> Any:
    """A column for `frame`, of the type that pandas gives to text."""
    return _shared_labels(tuple(cells), None).values.copy()


def series(values: Floats, names: tuple[str, ...]) -> pd.Series[float]:
    return _series_maker()(values, _shared_labels(names, None).view())


def matrix_frame(values: Floats, index: pd.Index[Any], columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(values, index, labels(columns), copy=False)


def frame(columns: Mapping[str, Any], index: pd.Index[Any] | None = None) -> pd.DataFrame:
    """Each column is a NumPy vector or `text`, as long as the index. No two share memory."""
    import pandas as pd

    if index is None:
        index = numbered(len(next(iter(columns.values()))))
    if (from_blocks := _from_blocks()) is None:
        return pd.DataFrame(columns, index, copy=False)
    blocks = [
        (values[np.newaxis] if isinstance(values, np.ndarray) else values, np.array([place]))
        for place, values in enumerate(columns.values())
    ]
    return from_blocks(blocks, index, labels(tuple(columns)))


@lru_cache(_CACHED_LABELS)
def _shared_labels(names: tuple[str, ...], name: str | None) -> pd.Index[Any]:
    import pandas as pd

    return pd.Index(names, name=name)


@cache
def _from_blocks() -> Callable[..., pd.DataFrame] | None:
    """It came with pandas 3."""
    try:
        return import_module("pandas.api.internals").create_dataframe_from_blocks  # type: ignore[no-any-return]
    except ImportError:
        return None


@cache
def _series_maker() -> Callable[[Floats, pd.Index[Any]], pd.Series[float]]:
    """The way around the constructor's checks is not public.

    So it is taken only if it gives the same object with the pandas that is installed.
    """
    import pandas as pd

    def checked(values: Floats, index: pd.Index[Any]) -> pd.Series[float]:
        return pd.Series(values, index=index, copy=False)

    def unchecked(values: Floats, index: pd.Index[Any]) -> Any:
        block = block_type(values, placement_type(slice(len(values))), 1)
        made = from_manager(manager_type(block, index), None)
        made.__dict__["_name"] = None
        return made

    sample: Any = checked(np.arange(2.0), pd.Index(["a", "b"]))
    try:
        from_manager, manager_type = sample._from_mgr, type(sample._mgr)
        (own,) = sample._mgr.blocks
        block_type, placement_type = type(own), type(own.mgr_locs)
        probe = unchecked(np.arange(2.0), sample.index)
        same = vars(probe).keys() == vars(sample).keys() and probe.equals(sample)
    except (AttributeError, TypeError, ValueError):
        same = False
    return unchecked if same else checked
