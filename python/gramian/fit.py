"""What a fit shows of itself."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Literal

from gramian.arguments import choose
from gramian.model.linear_model import LinearModel

if TYPE_CHECKING:
    import pandas as pd

    from gramian.layout.document import Document

# Each method imports what it needs, so that a fit that is never shown does not pay for reports.


class Fit(LinearModel):
    """A least-squares fit, from `lm` or `lm_fit`.

    It is immutable: each pandas result is your own copy, and each array is read-only. It refers to
    your columns without copying them, and a result that reads them again raises `DataError` if they
    have changed. A fit that was saved or pickled has no rows, but still summarises and predicts.
    """

    def summary(self, style: Literal["r", "statsmodels"] = "r") -> Document:
        """The coefficients, their tests and the fit's statistics, laid out to be read.

        Args:
            style: `"r"` follows R's `summary.lm`. `"statsmodels"` follows statsmodels, with its
                tests of the residuals and its AIC and BIC.

        Returns:
            A report that prints as text, and shows as HTML in a notebook.
        """
        if choose("style", style, {"r": True, "statsmodels": False}):
            from gramian.report.r_summary import r_summary

            return r_summary(self)
        from gramian.report.statsmodels_summary import statsmodels_summary

        return statsmodels_summary(self)

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each coefficient, with its test and its confidence interval.

        Args:
            level: The confidence level, between 0 and 1.

        Returns:
            The columns `term`, `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and
            `conf_high`.
        """
        from gramian.report import tables

        return tables.tidy(self, level)

    def glance(self) -> pd.DataFrame:
        """One row for the whole model.

        Returns:
            The columns `r_squared`, `adj_r_squared`, `sigma`, `statistic` (the overall F),
            `p_value`, `df` (of F's numerator), `log_lik`, `aic`, `bic`, `deviance` (the RSS),
            `df_residual` and `nobs`.
        """
        from gramian.report import tables

        return tables.glance(self)

    def augment(self) -> pd.DataFrame:
        """The rows that were used, each with its results, under the input's index.

        Returns:
            The response, the variables and the weights as the fit saw them: `log(x)`, and not `x`.
            Then `.fitted`, `.resid`, `.hat`, `.sigma` (without the row), `.cooksd` and
            `.std_resid`. A fit that absorbs several factors lacks the last four.
        """
        from gramian.inference.augment import augment

        return augment(self)

    def equation(self, digits: int = 4) -> str:
        """The fitted equation as text, such as `y = 1.5 + 2 * x`, without aliased columns.

        Args:
            digits: Significant digits, from 1 to 17.
        """
        from gramian.report import tables

        return tables.equation(self, digits)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, without its rows, to one JSON file that `load` reads back to the bit.

        Args:
            path: A file that is already there is replaced, once the new one is whole.
        """
        from gramian.saving.model_file import write_model

        write_model(self._fitted, path)

    def __repr__(self) -> str:
        text = self._fitted.specification.text
        return f"<gramian.Fit: {text}; {self.nobs:,} rows, R-squared {self.r2:.4g}>"


def load(path: str | PathLike[str]) -> Fit:
    """Read a model that `Fit.save` wrote. Loading runs no code.

    Args:
        path: The saved file.

    Returns:
        A `Fit` that has no rows. It summarises and predicts.

    Raises:
        DataError: The file is damaged, is no saved model, or is of a newer format.
    """
    from gramian.saving.model_file import read_model

    return Fit(read_model(path))
