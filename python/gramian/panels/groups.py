"""A fit for each group."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Floats
from gramian.data.levels import recode
from gramian.errors import DataError, warn
from gramian.fits import Fits
from gramian.model.covariance import Request, Vcov, check_vcov
from gramian.model.fit_columns import StatisticColumns
from gramian.model.fitted import Fitted
from gramian.model.options import MissingName, Options
from gramian.model.wald import sums_of_squared_z
from gramian.model.weights import Extras
from gramian.panels.keys import Partition, group_rows, places_among
from gramian.panels.panel import Panel, Results, fit_pooled
from gramian.text import counted


def lm_by(
    formula: str,
    data: Any,
    by: Any,
    *,
    weights: Any = None,
    freq_weights: Any = None,
    vcov: Vcov = "classical",
    missing: MissingName = "drop",
    threads: int | None = None,
) -> Fits:
    """Fit one model to each group of rows.

    Levels and bases are learnt from the whole table, so coefficients compare across groups. A group
    with too few rows or aliased columns has NaN where it must, and one warning lists them.

    Args:
        formula: As for `lm`, with one response and no fixed effects.
        data: A table in memory.
        by: A column's name or a vector, or a list of them, of any type. Rows need not be sorted. A
            row with a missing key is an incomplete row.
        weights: Precision weights, as for `lm`.
        freq_weights: How many times each row was observed, as for `lm`.
        vcov: As for `lm`, within each group: its own clusters, and its own series.
        missing: `"drop"` or `"raise"`, as for `lm`.
        threads: The number of threads, as for `lm`.

    Returns:
        `Fits`, indexed by the keys that occur: in their declared order, or else sorted.
    """
    options = Options.of("auto", missing, threads)
    check_vcov(vcov)
    partition = group_rows(by, data)
    extras = Extras(weights, freq_weights, vcov)
    pooled, request = fit_pooled(formula, data, extras, partition, options)
    return Fits(GroupFits(pooled, partition, request))


class RobustErrors(NamedTuple):
    """The core's `RobustGroups`."""

    se: Floats
    df: Floats
    effects: Floats
    of_effects: Floats
    negative_eigenvalues: Floats


class GroupFits(Panel):
    noun = "group"

    def __init__(self, pooled: Fitted, partition: Partition, request: Request | None) -> None:
        run, codes = pooled.data.rows.run, partition.codes
        work = partial(_core.fit_groups, pooled.core, codes, len(partition.labels), pooled.threads)
        super().__init__(pooled, Results(*run(work)), partition.labels, codes)
        self._key_columns = partition.columns
        self._robust: RobustErrors | None = None
        sums = self._results.sums
        findings = self._finding(sums["rank"] < 0, "no row is usable, so all is NaN")
        findings += self._fit_findings()
        if request is not None:
            arguments = pooled.core, codes, self._results, request.for_core(), pooled.threads
            robust = RobustErrors(*run(partial(_core.robust_groups, *arguments)))
            findings += self._finding(
                robust.negative_eigenvalues > 0,
                "the two-way covariance had negative eigenvalues, which are now 0, and F is NaN",
            )
            if len(request.clusters) == 1:
                self.notes += self._finding(
                    robust.df < sums["rank"] - pooled.specification.intercept,
                    "the clusters are too few for the F test, which is NaN",
                )
            findings += self._finding(
                (np.isnan(robust.se) & ~np.isnan(self.se)).any(axis=1),
                "some robust standard errors cannot be estimated, and are NaN",
            )
            self._robust, self.se = robust, robust.se
            self.notes.append(f"Standard errors are {request.described()}, within each group.")
        self._warn_once(findings)

    @property
    def test_df(self) -> NDArray[Any]:
        return super().test_df if self._robust is None else self._robust.df

    def statistics(self) -> StatisticColumns:
        classical = super().statistics()
        if self._robust is None:
            return classical
        first = int(self._specification.intercept)
        se, _, effects, of_effects, _ = self._robust
        squares = sums_of_squared_z(effects[:, first:], of_effects[:, first:, first:])
        undefined = (np.isnan(se) & ~np.isnan(self.coef))[:, first:].any(axis=1)
        restrictions = np.where(undefined | (classical.df_model == 0), np.nan, classical.df_model)
        return classical._replace(f_statistic=squares / restrictions)

    def predict(self, new: Any) -> Floats:
        if len(self._key_columns) < self.index.nlevels:
            raise DataError(
                "A key was given as a vector, so the groups of new rows are unknown. Make it a "
                "column, and give its name as by."
            )
        partition = group_rows(self._key_columns, new, "new")
        rows = self._new_rows(new)
        places = places_among(self.index, partition.labels)
        fit_of_row = recode(partition.codes, places).astype(np.int32)
        if unseen := int(np.count_nonzero((fit_of_row < 0) & (partition.codes >= 0))):
            warn(f"In a group that was not fitted, and so NaN: {counted(unseen, 'row')}.")
        return self._evaluate(rows, fit_of_row, _core.RowValue.prediction)
