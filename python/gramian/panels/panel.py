"""What groups and windows share: the model of the whole table, and the columns of results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Floats, GroupCodes
from gramian.data.rows import Rows
from gramian.data.table import require_table
from gramian.errors import FormulaError, NoRowsError, warn
from gramian.formula.binding import effects_of
from gramian.formula.hints import with_backquote_hint
from gramian.formula.messages import formula_error
from gramian.model.covariance import Request
from gramian.model.fit_columns import StatisticColumns
from gramian.model.fitted import Fitted
from gramian.model.fitting import fit_each
from gramian.model.formula_specification import specify_formula
from gramian.model.notes import general_notes
from gramian.model.options import Options
from gramian.model.weights import Extras
from gramian.panels.keys import Partition
from gramian.text import counted, listing

if TYPE_CHECKING:
    import pandas as pd

NO_CODES: GroupCodes = np.empty(0, np.int32)

_MOST_FITS_NAMED = 3


class Results(NamedTuple):
    """The core's `PanelFits`."""

    coef: Floats
    se: Floats
    constraints: Floats
    sums: NDArray[np.void]
    basic_coef: Floats


def fit_pooled(
    formula: str, data: Any, extras: Extras, partition: Partition | None, options: Options
) -> tuple[Fitted, Request | None]:
    """The fit of all the rows, which settles the columns and checks the data."""
    try:
        effects = effects_of(formula)
    except FormulaError as error:
        raise with_backquote_hint(error, formula, require_table(data, "data").names) from None
    if effects:
        message = "Groups and windows absorb no fixed effects. Add them as y ~ x + factor(firm)."
        raise formula_error(formula, effects, message)
    if partition is not None:
        extras = extras._replace(keys=partition.by_key, key_columns=partition.columns)
        data = partition.table
    specification, rows, request = specify_formula(formula, data, extras)
    if specification.terms.responses:
        raise FormulaError("Groups and windows take one response, not cbind(). Fit each in turn.")
    if partition is not None:
        partition.check_against(rows.alignment())
    (core,) = fit_each(specification.design(), rows.rows, options)
    return Fitted(specification, core, rows, options.threads), request


class Panel:
    """Implements `FitColumns`, but for `noun` and `predict`."""

    noun: str

    def __init__(
        self, pooled: Fitted, results: Results, index: pd.Index[Any], fit_of_row: GroupCodes
    ) -> None:
        self._specification = pooled.specification
        self._core = pooled.core
        self._threads = pooled.threads
        self._results = results
        self._rows: tuple[Rows, GroupCodes] | None = pooled.data.rows, fit_of_row
        self.index = index
        self.model = f", {pooled.specification.text}"
        self.names: Sequence[str] = pooled.names
        self.coef, self.se = results.coef, results.se
        self.notes = general_notes(pooled)
        self.warnings: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_core": _core.state_of(self._core), "_rows": None, "_threads": 0}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._core = _core.restore_fit(self._specification.design(), state["_core"])

    @property
    def test_df(self) -> NDArray[Any]:
        sums = self._results.sums
        return np.where(sums["rank"] < 0, 0, sums["observations"] - sums["rank"])

    def statistics(self) -> StatisticColumns:
        records = _core.statistics_of_each(self._results.sums, self._specification.intercept)
        return StatisticColumns.of(records.__getitem__)

    def row_values(self, *, residuals: bool) -> Floats:
        if self._rows is None:
            raise NoRowsError
        value = _core.RowValue.residual if residuals else _core.RowValue.fitted
        return self._evaluate(*self._rows, value)

    def _new_rows(self, new: Any) -> Rows:
        return self._specification.new_data(self._core, new).rows

    def _evaluate(self, rows: Rows, fit_of_row: GroupCodes, value: _core.RowValue) -> Floats:
        arguments = self._core, self._results, fit_of_row, value, rows.count, self._threads
        values, unpredictable = rows.run(partial(_core.panel_rows, *arguments))
        if unpredictable:
            warn(
                f"Not estimable, and so NaN: {counted(unpredictable, 'row')}. The prediction would "
                f"depend on a coefficient that is aliased in the row's {self.noun}."
            )
        return values

    def _finding(self, flagged: Any, what: str) -> list[str]:
        """A sentence on the flagged fits, if there are any."""
        count = np.count_nonzero(flagged)
        if count == 0:
            return []
        first = self.index.take(flagged.nonzero()[0][:_MOST_FITS_NAMED]).tolist()
        labels = ["/".join(map(str, k)) if isinstance(k, tuple) else str(k) for k in first]
        examples = ", ".join(labels + ["..."] * bool(count > len(labels)))
        return [f"In {count:,} of {counted(len(flagged), self.noun)} ({examples}), {what}."]

    def _fit_findings(self) -> list[str]:
        sums = self._results.sums
        rank = sums["rank"].copy()
        deficient = (rank >= 0) & (rank < len(self.names))
        columns = ""
        if np.count_nonzero(deficient):
            aliased = np.flatnonzero(np.isnan(self.coef[deficient]).any(axis=0))
            columns = listing(repr(self.names[column]) for column in aliased.tolist())
        saturated = sums["observations"] == rank
        return [
            *self._finding(
                deficient,
                "some columns are aliased, and the coefficients that this leaves undetermined are "
                f"NaN: {columns}",
            ),
            *self._finding(
                saturated, "the rows are too few for standard errors and tests, which are NaN"
            ),
            *self._finding(
                sums["perfect"] & ~saturated,
                "the fit is perfect, so standard errors and tests mean nothing",
            ),
            *self._finding(
                sums["nearly_aliased"], "nearly collinear columns are kept, where R would drop them"
            ),
        ]

    def _warn_once(self, findings: list[str]) -> None:
        self.warnings = findings
        if findings:
            warn(" ".join(findings))
