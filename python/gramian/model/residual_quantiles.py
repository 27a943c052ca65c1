"""The five numbers that head a summary."""

import numpy as np

from gramian.arrays import Floats
from gramian.errors import NoRowsError
from gramian.model.fitted import Fitted
from gramian.ranks import Ranked

_QUARTILES = np.linspace(0, 1, 5)

# Quartiles take a pass and about 20 bytes a row, which no summary of a large file should cost.
_MOST_STREAMED_ROWS = 2_000_000


def residual_quartiles(fit: Fitted) -> Floats:
    """Of the residuals times the roots of their weights, with each row repeated as it counts."""
    if fit.residual_quartiles is None:
        fit.residual_quartiles = _quartiles(fit)
    return fit.residual_quartiles


def _quartiles(fit: Fitted) -> Floats:
    if not fit.data.rows.is_held and fit.data.rows.count > _MOST_STREAMED_ROWS:
        raise NoRowsError("a summary does not read so large a source again; see fit.residuals")
    weighting = fit.specification.weighting
    values = fit.row_statistic("residuals" if weighting.precision is None else "weighted_residuals")
    used = ~np.isnan(values) if fit.dropped_rows else slice(None)
    counts = None if weighting.frequency is None else fit.data.rows.numbers(-1)[used]
    return Ranked(values[used], counts).quantiles(_QUARTILES)
