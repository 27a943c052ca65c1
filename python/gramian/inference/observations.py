"""The rows that a fit used, and their residuals."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian import _core
from gramian.arrays import Flags, Floats
from gramian.model.fitted import Fitted, residual_scale

if TYPE_CHECKING:
    import pandas as pd


# The scaled residuals, and their squares, are near 1 in size: a smaller variance is rounding.
LEAST_VARIANCE = 1e-24


class Observations:
    """Each vector here has a value for each row that was used, in the input's order.

    Making one reads the rows, and raises if they have changed. So whatever reads them next sees the
    data that was fitted.
    """

    def __init__(self, fit: Fitted, also: Sequence["_core._RowStatistic"] = ()) -> None:
        self.fit = fit
        self.blueprint = fit.specification.blueprint()
        self.n = fit.statistics.observations
        read = fit.read_rows(["weighted_residuals", *also])
        self.used: Flags | slice = ~np.isnan(read[0]) if fit.dropped_rows else slice(None)
        self.statistics = {name: row[self.used] for name, row in zip(also, read[1:], strict=True)}

        self.residuals: Floats = read[0][self.used]
        """Times the roots of the weights. Their mean square is 1, so that no power overflows."""
        self.residuals /= residual_scale(fit.statistics) or 1

        frequencies = self.blueprint.frequencies
        self.counts = None if frequencies is None else self.input(frequencies)

    def input(self, position: int) -> Floats:
        """One of the design's inputs that has a feed to itself, as a response or a weight has."""
        rows = self.fit.data.rows
        ends = list(accumulate(feed.count for feed in rows.feeds))
        return rows.numbers(ends.index(position + 1))[self.used]

    def weights(self) -> Floats | None:
        return None if self.blueprint.weights is None else self.input(self.blueprint.weights)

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

    def index(self) -> "pd.Index[Any]":
        return self.fit.data.rows.labels()[self.used]


def why_untestable(fit: Fitted) -> str:
    """Why the residuals say nothing of the errors, or else nothing."""
    if fit.statistics.residual_df == 0:
        return "The fit has no residual degrees of freedom."
    if fit.statistics.perfect_fit:
        return "The fit is perfect, so its residuals are only rounding error."
    return ""
