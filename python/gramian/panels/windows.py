"""A fit for each window of rows."""

from functools import partial
from typing import Any

from gramian import _core
from gramian.arguments import whole_number
from gramian.arrays import Floats
from gramian.errors import DataError
from gramian.fits import Fits
from gramian.model.fitted import Fitted
from gramian.model.options import MissingName, Options
from gramian.model.weights import Extras
from gramian.panels.keys import Partition, group_rows
from gramian.panels.panel import NO_CODES, Panel, Results, fit_pooled

# More than any table has, and within the core's integers.
_MOST_ROWS = 1 << 62


def lm_rolling(
    formula: str,
    data: Any,
    window: int | None,
    *,
    min_nobs: int | None = None,
    by: Any = None,
    weights: Any = None,
    freq_weights: Any = None,
    missing: MissingName = "drop",
    threads: int | None = None,
) -> Fits:
    """Fit one model to the window that ends at each row, with classical standard errors.

    Rows are taken in the table's order. Levels and bases are learnt from the whole table, later
    rows included. The work for each row does not grow with the window.

    Args:
        formula: As for `lm`, with one response and no fixed effects.
        data: A table in memory.
        window: Its length in rows, incomplete ones included. None expands from the first row.
        min_nobs: The fewest usable observations to fit. If it is given, the shorter windows at the
            start are fitted too. By default a rolling window must have its full length, with over
            half of its rows usable; and any window needs one observation more than there are
            coefficients, if its length allows.
        by: Keys, as for `lm_by`. A window then reaches back over its own group's rows alone.
        weights: Precision weights, as for `lm`.
        freq_weights: How many times each row was observed, as for `lm`.
        missing: `"drop"` or `"raise"`, as for `lm`.
        threads: The number of threads, as for `lm`.

    Returns:
        `Fits` with a row for each of the table's, under its index; NaN where there is no fit.
    """
    options = Options.of("auto", missing, threads)
    window, min_nobs = _count("window", window), _count("min_nobs", min_nobs)
    if window and min_nobs and min_nobs > window and freq_weights is None:
        raise ValueError(f"min_nobs is {min_nobs}, which a window of {window} can never reach.")
    partition = None if by is None else group_rows(by, data)
    pooled, _ = fit_pooled(formula, data, Extras(weights, freq_weights), partition, options)
    return Fits(WindowFits(pooled, partition, window, min_nobs))


def _count(argument: str, value: Any) -> int | None:
    return None if value is None else min(whole_number(argument, value, least=1), _MOST_ROWS)


class WindowFits(Panel):
    noun = "window"

    def __init__(
        self, pooled: Fitted, partition: Partition | None, window: int | None, min_nobs: int | None
    ) -> None:
        rows = pooled.data.rows
        codes, groups = (partition.codes, len(partition.labels)) if partition else (NO_CODES, 1)
        least = min_nobs or min(len(pooled.names) + 1, window or _MOST_ROWS)
        least_rows = window // 2 + 1 if window and min_nobs is None else 1
        arguments = (
            pooled.core,
            codes,
            groups,
            window,
            least,
            min_nobs is None,
            least_rows,
            pooled.threads,
        )
        results = rows.run(partial(_core.fit_windows, *arguments))
        super().__init__(pooled, Results(*results), rows.labels(), NO_CODES)
        unfitted = self._results.sums["rank"] < 0
        too_few = self._finding(unfitted, "there are too few rows to fit, so all is NaN")
        if unfitted.all():
            self._warn_once(too_few)
        else:
            self.notes += too_few
            self._warn_once(self._fit_findings())

    def predict(self, new: Any) -> Floats:
        rows = self._new_rows(new)
        if rows.count != len(self.index):
            raise DataError(
                f"new has {rows.count:,} rows, but needs one for each of the {len(self.index):,} "
                "windows: row i is predicted by the window that ends at row i."
            )
        return self._evaluate(rows, NO_CODES, _core.RowValue.prediction)
