"""A search's data frame, laid out to be read."""

import math
from typing import TYPE_CHECKING, Any

from gramian.layout.document import Grid
from gramian.layout.numbers import aligned, p_values

if TYPE_CHECKING:
    import pandas as pd

_FORMATS = {"r2": ".4f", "adj_r2": ".4f", "r2_change": "+.4f"} | dict.fromkeys(
    ("aic", "bic", "cp"), ".2f"
)


def grid_of(frame: pd.DataFrame) -> Grid:
    """Lists of terms go last, since they may be long."""
    names = sorted(frame.columns, key=lambda name: name == "terms")
    columns = [_cells(name, frame[name].tolist()) for name in names]
    return Grid(
        [str(name) for name in (frame.index.name, *names)],
        list(zip(map(str, frame.index), *columns, strict=True)),
        [1 + place for place, name in enumerate(names) if name in ("action", "term", "terms")],
    )


def _cells(name: str, values: list[Any]) -> list[str]:
    if not all(isinstance(value, float) for value in values):
        return [" + ".join(value) if isinstance(value, list) else str(value) for value in values]
    if name in _FORMATS:
        cells = [format(value, _FORMATS[name]) for value in values]
    else:
        cells = p_values(values) if name == "p_value" else aligned(values, 4)
    return ["" if math.isnan(value) else cell for value, cell in zip(values, cells, strict=True)]
