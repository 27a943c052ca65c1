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
    """A least-squares fit, from `lm` or `lm_fit`. It is immutable."""

    def summary(self, style: Literal["r", "statsmodels"] = "r") -> Document:
        """The fit as R or statsmodels shows it. It prints as text, and is HTML in a notebook."""
        if choose("style", style, {"r": True, "statsmodels": False}):
            from gramian.report.r_summary import r_summary

            return r_summary(self)
        from gramian.report.statsmodels_summary import statsmodels_summary

        return statsmodels_summary(self)

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each coefficient, with its test and its confidence interval."""
        from gramian.report import tables

        return tables.tidy(self, level)

    def glance(self) -> pd.DataFrame:
        """One row for the whole model."""
        from gramian.report import tables

        return tables.glance(self)

    def augment(self) -> pd.DataFrame:
        """The rows that were used: the model's columns, and then each row's results.

        Those are `.fitted`, `.resid`, `.hat`, `.sigma` (without the row), `.cooksd` and
        `.std_resid`. The index is the input's. With several absorbed factors there are two.
        """
        from gramian.inference.augment import augment

        return augment(self)

    def equation(self, digits: int = 4) -> str:
        """The fitted equation, to `digits` significant digits, without its aliased columns."""
        from gramian.report import tables

        return tables.equation(self, digits)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, without its rows, to one JSON file that `gm.load` reads to the bit."""
        from gramian.saving.model_file import write_model

        write_model(self._fitted, path)

    def __repr__(self) -> str:
        text = self._fitted.specification.text
        return f"<gramian.Fit: {text}; {self.nobs:,} rows, R-squared {self.r2:.4g}>"


def load(path: str | PathLike[str]) -> Fit:
    """The fit that `Fit.save` wrote. It summarises and predicts. Loading runs no code.

    Raises:
        DataError: The file is damaged, is no saved model, or is of a newer format.
    """
    from gramian.saving.model_file import read_model

    return Fit(read_model(path))
