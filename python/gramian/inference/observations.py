"""The rows that a fit used, their residuals, and the auxiliary regressions of its tests on them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian import _core
from gramian.arrays import Flags, Floats
from gramian.model.frame import ModelFrame
from gramian.model.inputs import Input, Role, numeric_part
from gramian.model.related import solve_related
from gramian.model.results import Results, residual_scale

if TYPE_CHECKING:
    import pandas as pd


# The scaled residuals, and their squares, are near 1 in size: a smaller variance is rounding.
LEAST_VARIANCE = 1e-24


class Observations:
    """Each vector here has a value for each row that was used, in the input's order.

    Making one reads the rows, and raises if they have changed. So whatever reads them next sees the
    data that was fitted.
    """

    def __init__(self, fit: Results, also: Sequence[_core._RowStatistic] = ()) -> None:
        self.fit = fit
        self.n = fit.statistics.observations
        read = fit.read_rows(["weighted_residuals", *also])
        self.used: Flags | slice = ~np.isnan(read[0]) if fit.dropped_rows else slice(None)
        self.statistics = {name: row[self.used] for name, row in zip(also, read[1:], strict=True)}

        self.residuals: Floats = read[0][self.used]
        """Times the roots of the weights. Their mean square is 1, so that no power overflows."""
        self.residuals /= residual_scale(fit.statistics) or 1

        self.counts = self.input(Role.FREQUENCIES)

    def input(self, role: Role) -> Floats | None:
        values = self.fit.frame.numbers(role)
        return None if values is None else values[self.used]

    @cached_property
    def response(self) -> Floats:
        return self.fit.frame.numbers_of(self.fit.frame.having(Role.RESPONSE)[0])[self.used]

    @cached_property
    def weights(self) -> Floats | None:
        return self.input(Role.WEIGHTS)

    @property
    def design(self) -> ModelFrame:
        """The fit's own terms, effects and weights, with no response and no offset."""
        return self.fit.frame.without(Role.RESPONSE, Role.OFFSET)

    def as_input(self, name: str, role: Role, values: Floats) -> Input:
        """The rows that were left out stay out, for lack of a value."""
        return Input([name], role, _core.Columns.from_array(self.by_input_row(values)))

    def with_term(self, frame: ModelFrame, name: str, values: Floats) -> ModelFrame:
        terms = [*frame.terms, [numeric_part(len(frame.names))]]
        return frame.with_inputs(self.as_input(name, Role.PREDICTOR, values)).with_terms(terms)

    def with_responses(self, frame: ModelFrame, *responses: Floats) -> ModelFrame:
        return frame.with_inputs(
            *(self.as_input("the residuals", Role.RESPONSE, y) for y in responses)
        )

    def regress(self, frame: ModelFrame, *responses: Floats) -> list[_core.Fit]:
        """`frame` is made from `design`. One pass serves all the responses."""
        return solve_related(self.fit, self.with_responses(frame, *responses))

    def row_statistic(self, frame: ModelFrame, name: _core._RowStatistic) -> Floats:
        """Of the fit of a frame that has one response."""
        (core,) = solve_related(self.fit, frame)
        values = _core.row_statistics(
            core, [name], self.fit.threads, frame.source(), frame.rows.count
        )
        return np.asarray(values[0][self.used])

    def unscaled(self, values: Floats) -> Floats:
        """Makes a column of the regression scaled by sqrt(w) into one of the weighted regression.

        Regressing u / sqrt(w) on X with weights w is regressing u on sqrt(w) X, and keeps the
        intercept that lets the core shift the columns.
        """
        return values if self.weights is None else values / np.sqrt(self.weights)

    def mean(self, values: Floats) -> float:
        """Over the observations, so that a row counts as often as its frequency says."""
        return float((values if self.counts is None else values * self.counts).sum() / self.n)

    def repeated(self, values: Floats) -> Floats:
        """A row for each observation. Frequencies can make that many."""
        return values if self.counts is None else np.repeat(values, self.counts.astype(int), axis=0)

    def by_input_row(self, values: Floats) -> Floats:
        """With NaN for each row that was left out."""
        if isinstance(self.used, slice):
            return values
        spread = np.full(len(self.used), np.nan)
        spread[self.used] = values
        return spread

    def index(self) -> pd.Index[Any]:
        return self.fit.frame.rows.labels()[self.used]


def why_untestable(fit: Results) -> str:
    """Why the residuals say nothing of the errors, or else nothing."""
    if fit.statistics.residual_df == 0:
        return "The fit has no residual degrees of freedom."
    if fit.statistics.perfect_fit:
        return "The fit is perfect, so its residuals are only rounding error."
    return ""
