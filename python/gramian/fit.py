"""What a fit shows of itself."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from gramian.inference.augment import augment
from gramian.model.linear_model import LinearModel
from gramian.model.options import choose
from gramian.report import tables
from gramian.report.document import Document
from gramian.report.r_summary import r_summary
from gramian.report.statsmodels_summary import statsmodels_summary

if TYPE_CHECKING:
    import pandas as pd


class Fit(LinearModel):
    """A least-squares fit, from `lm` or `lm_fit`. It is immutable."""

    def summary(self, style: Literal["r", "statsmodels"] = "r") -> Document:
        """The fit as R or statsmodels shows it. It prints as text, and is HTML in a notebook."""
        return choose("style", style, {"r": r_summary, "statsmodels": statsmodels_summary})(self)

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each coefficient, with its test and its confidence interval."""
        return tables.tidy(self, level)

    def glance(self) -> pd.DataFrame:
        """One row for the whole model."""
        return tables.glance(self)

    def augment(self) -> pd.DataFrame:
        """The rows that were used: the model's columns, and then each row's results.

        Those are `.fitted`, `.resid`, `.hat`, `.sigma` (without the row), `.cooksd` and
        `.std_resid`. The index is the input's. With several absorbed factors there are two.
        """
        return augment(self)

    def equation(self, digits: int = 4) -> str:
        """The fitted equation, to `digits` significant digits, without its aliased columns."""
        return tables.equation(self, digits)

    def __repr__(self) -> str:
        text = self._fitted.specification.text
        return f"<gramian.Fit: {text}; {self.nobs:,} rows, R-squared {self.r2:.4g}>"
