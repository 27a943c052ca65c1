"""The five numbers that head a summary."""

from contextlib import suppress

import numpy as np

from gramian.arrays import Floats
from gramian.errors import NoRowsError, StaleDataError
from gramian.model.any_order import in_any_order
from gramian.model.inputs import Role
from gramian.model.results import Results
from gramian.ranks import Ranked

_QUARTILES = np.linspace(0, 1, 5)

# Quartiles take a pass and about 20 bytes a row, which no summary of a large file should cost.
_MOST_STREAMED_ROWS = 2_000_000


def residual_quartiles(fit: Results) -> Floats:
    """Of the residuals times the roots of their weights, with each row repeated as it counts."""
    if fit.residual_quartiles is None:
        fit.residual_quartiles = in_any_order(fit, _quartiles)
    return fit.residual_quartiles


def keep_quartiles(fit: Results) -> None:
    """Before the fit is stored, if its rows can still give them."""
    with suppress(NoRowsError, StaleDataError):
        residual_quartiles(fit)


def is_costly_to_read(fit: Results) -> bool:
    return not fit.frame.rows.is_held and fit.frame.rows.count > _MOST_STREAMED_ROWS


def _quartiles(fit: Results) -> Floats:
    if is_costly_to_read(fit):
        raise NoRowsError("a summary does not read so large a source again; see fit.residuals")
    weighting = fit.specification.weighting
    values = fit.row_statistic("residuals" if weighting.precision is None else "weighted_residuals")
    used = ~np.isnan(values) if fit.dropped_rows else slice(None)
    counts = fit.frame.numbers(Role.FREQUENCIES)
    return Ranked(values[used], None if counts is None else counts[used]).quantiles(_QUARTILES)
