"""Predictions, their intervals, and scores on new rows."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian import _core
from gramian.arguments import choose
from gramian.arrays import Floats
from gramian.data import outputs
from gramian.errors import DataError, warn
from gramian.model.distributions import t_critical
from gramian.model.fitted import Fitted
from gramian.model.side_columns import side_numbers
from gramian.model.specification import Data
from gramian.text import counted, listing

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score:
    """What `Fit.score` gives: unweighted errors on the rows with a response and a prediction."""

    rmse: float
    """The root mean square error."""
    mae: float
    """The mean absolute error."""
    r2: float
    """R-squared about the mean of these rows, with or without an intercept."""

    n: int
    """The number of rows that were scored."""


def predict(fit: Fitted, new: Any) -> Floats:
    return _predictions(fit, fit.specification.new_data(fit.core, new), with_errors=False)[0]


def predict_interval(
    fit: Fitted, new: Any, interval: str, level: float, weights: Any
) -> "pd.DataFrame":
    fit.require_leverage("An interval")
    of_new_value = choose("interval", interval, {"confidence": False, "prediction": True})
    critical = t_critical(level, fit.test_df)
    data = fit.specification.new_data(fit.core, new)
    values, errors = _predictions(fit, data, with_errors=True)
    has_lone_rows = fit.robust and fit.robust.core.unit_leverage_rows
    if has_lone_rows and (rows := int(np.count_nonzero(np.isnan(errors) & ~np.isnan(values)))):
        warn(
            f"The interval is NaN for {counted(rows, 'row')}: under {fit.covariance_kind}, it "
            "rests on a fitted row of leverage 1."
        )
    spread = errors
    if of_new_value:
        with np.errstate(divide="ignore", invalid="ignore"):
            noise = fit.statistics.sigma / np.sqrt(_new_weights(fit, data, weights))
        spread = np.where(np.isnan(values), np.nan, np.hypot(errors, noise))
    margin = critical * spread
    columns = {"fit": values, "lower": values - margin, "upper": values + margin, "se_fit": errors}
    return outputs.frame(columns, data.rows.labels())


def score(fit: Fitted, new: Any, y: Any) -> Score:
    rows = fit.specification.new_data(fit.core, new, scored=True, y=y).rows
    result = rows.run(lambda source: _core.score(fit.core, source, fit.threads))
    warn_of_unpredictable(fit, result.unpredictable, "left out of the score")
    if result.rows == 0:
        raise DataError("No row has both a response and a prediction, so there is no score.")
    return Score(result.rmse, result.mae, result.r2, result.rows)


def _predictions(fit: Fitted, data: Data, *, with_errors: bool) -> tuple[Floats, Floats]:
    robust = fit.robust.core if fit.robust else None
    values, errors, unpredictable = data.rows.run(
        lambda source: _core.predict(
            fit.core, source, data.rows.count, with_errors, robust, fit.threads
        )
    )
    warn_of_unpredictable(fit, unpredictable, "NaN")
    return values, errors


def warn_of_unpredictable(fit: Fitted, rows: int, outcome: str) -> None:
    if not rows:
        return
    aliased = fit.named(fit.core.aliased())
    if fit.specification.absorbed:
        warn(
            f"Not estimable, and so {outcome}: {counted(rows, 'row')}. Each has a level of the "
            f"fixed effects ({listing(fit.specification.absorbed)}) that was not fitted, or levels "
            "that the fitted rows do not connect"
            + (f", or depends on an aliased coefficient ({aliased})." if aliased else ".")
        )
    else:
        warn(
            f"Not estimable, and so {outcome}: {counted(rows, 'row')}. The prediction would "
            f"depend on an aliased coefficient ({aliased}), which the fitted rows do not determine."
        )


def _new_weights(fit: Fitted, data: Data, given: Any) -> Floats | float:
    weighting = fit.specification.weighting
    if given is None and weighting.precision is not None:
        if not (weighting.precision_is_column and data.table and weighting.precision in data.table):
            column = f"a column {weighting.precision!r}, or " * weighting.precision_is_column
            raise DataError(
                "After a weighted fit, a prediction interval needs the new rows' weights: give "
                f"{column}weights=."
            )
        given = weighting.precision
    if given is None:
        return 1.0
    if isinstance(given, Real):
        weights = np.array([given], dtype=np.float64)
    else:
        weights = side_numbers(given, "weights", data.table, data.alignment()).numbers(
            0, data.rows.count
        )
    if (invalid := (weights < 0) | np.isinf(weights)).any():
        raise DataError(f"The weight in row {invalid.argmax()} is negative or infinite.")
    return weights
