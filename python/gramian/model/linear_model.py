"""The numbers of a fit, by their public names."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self, overload

import numpy as np

from gramian import _core
from gramian.arguments import confidence_level
from gramian.arrays import Floats
from gramian.data import outputs
from gramian.model import prediction
from gramian.model.covariance import Vcov, check_vcov, request_for
from gramian.model.distributions import t_critical, two_sided_t, upper_f
from gramian.model.fitted import Fitted
from gramian.model.fitting import with_covariance
from gramian.model.notes import notes_of
from gramian.model.solver import Solver
from gramian.model.stored import StoredFit
from gramian.model.wald import overall_f

if TYPE_CHECKING:
    import pandas as pd


class LinearModel:
    """The members of `Fit` that need no report. Functions of a fit take this, being below `Fit`."""

    _fitted: Fitted

    def __init__(self, fitted: Fitted) -> None:
        self.__dict__["_fitted"] = fitted

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A fit is immutable: {name} cannot be set.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"A fit is immutable: {name} cannot be deleted.")

    def __getstate__(self) -> StoredFit:
        return StoredFit.of(self._fitted)

    def __setstate__(self, stored: StoredFit) -> None:
        self.__dict__["_fitted"] = stored.restore()

    # A pickle has no rows, which a copy should keep.
    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def with_vcov(self, vcov: Vcov) -> Self:
        """The same fit under another covariance, without refitting.

        Args:
            vcov: `"classical"`, `"HC0"` to `"HC3"`, a `Cluster` or a `NeweyWest`. All but the first
                read the rows again.

        Returns:
            A new `Fit`, whose standard errors, tests and intervals follow `vcov`.
        """
        check_vcov(vcov)
        request = None
        if vcov != "classical":
            data = self._fitted.data
            request = request_for(vcov, data.table, data.alignment())
        return type(self)(with_covariance(self._fitted, request))

    @property
    def coef(self) -> pd.Series[float]:
        """The coefficients, by name; NaN for an aliased column."""
        return self._fitted.series(self._fitted.core.coefficients())

    @property
    def se(self) -> pd.Series[float]:
        """The coefficients' standard errors, under the fit's `vcov`."""
        return self._fitted.series(self._fitted.standard_errors())

    @property
    def t(self) -> pd.Series[float]:
        """Each coefficient over its standard error."""
        return self._fitted.series(self._fitted.t_values())

    @property
    def p(self) -> pd.Series[float]:
        """Two-sided p-values of the t statistics."""
        return self._fitted.series(two_sided_t(self._fitted.t_values(), self._fitted.test_df))

    @property
    def cov(self) -> pd.DataFrame:
        """The coefficients' covariance matrix, under the fit's `vcov`."""
        return self._fitted.square(self._fitted.covariance())

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        """Confidence intervals of the coefficients, from the t distribution.

        Args:
            level: The confidence level, between 0 and 1.

        Returns:
            The columns `lower` and `upper`, by coefficient.
        """
        fitted = self._fitted
        coef = fitted.core.coefficients()
        margin = t_critical(level, fitted.test_df) * fitted.standard_errors()
        with np.errstate(all="ignore"):
            bounds = {"lower": coef - margin, "upper": coef + margin}
        return outputs.frame(bounds, outputs.labels(fitted.names))

    @property
    def nobs(self) -> int:
        """The rows that were used, each counted `freq_weights` times."""
        return self._fitted.statistics.observations

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased, with any absorbed fixed effects."""
        return self._fitted.parameters

    @property
    def df_model(self) -> int:
        """The model's degrees of freedom: `rank`, less 1 for an intercept or fixed effects."""
        return self._fitted.statistics.model_df

    @property
    def df_resid(self) -> int:
        """The residual degrees of freedom, `nobs - rank`."""
        return self._fitted.statistics.residual_df

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return self._fitted.statistics.rss

    @property
    def tss(self) -> float:
        """The weighted sum of squares about the mean, or without an intercept about zero."""
        return self._fitted.statistics.tss

    @property
    def sigma(self) -> float:
        """The residual standard error, `sqrt(rss / df_resid)`."""
        return self._fitted.statistics.sigma

    @property
    def rmse(self) -> float:
        """The root mean square error, in the response's units: `sqrt(rss / sum(weights))`."""
        return self._fitted.statistics.rmse

    @property
    def r2(self) -> float:
        """R-squared, `1 - rss / tss`. Without an intercept it is uncentred.

        After `lm_fit`, a constant column counts as one.
        """
        return self._fitted.statistics.r2

    @property
    def within_r2(self) -> float:
        """The share that the columns explain of what fixed effects leave; NaN without any."""
        return self._fitted.statistics.within_r2

    @property
    def adj_r2(self) -> float:
        """R-squared, adjusted for degrees of freedom."""
        return self._fitted.statistics.adjusted_r2

    @property
    def f_statistic(self) -> float:
        """The F test that every coefficient but the intercept is zero, under `vcov`.

        Absorbed fixed effects are among them only under the classical covariance.
        """
        return overall_f(self._fitted)

    @property
    def f_pvalue(self) -> float:
        """The p-value of `f_statistic`."""
        return upper_f(self.f_statistic, self._fitted.f_df, self._fitted.test_df)

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood."""
        return self._fitted.statistics.log_likelihood

    @property
    def aic(self) -> float:
        """Akaike's criterion. As in R, sigma counts as a parameter."""
        return self._fitted.statistics.aic

    @property
    def bic(self) -> float:
        """Schwarz's criterion. As in R, sigma counts as a parameter."""
        return self._fitted.statistics.bic

    @property
    def residuals(self) -> Floats:
        """`y - fitted` for each input row; NaN where the row was left out.

        Like `fitted` and `leverage`, this reads the caller's columns on first use, and raises
        `DataError` if they have changed since the fit.
        """
        return self._fitted.row_statistic("residuals")

    @property
    def fitted(self) -> Floats:
        """The fitted value of each input row; NaN where the row was left out."""
        return self._fitted.row_statistic("fitted")

    @property
    def leverage(self) -> Floats:
        """The hat matrix's diagonal, for each input row; NaN where the row was left out.

        Under `freq_weights` it is that of one copy of the row.
        """
        return self._fitted.row_statistic("leverage")

    @property
    def aliased(self) -> list[str]:
        """The names of the columns that were left out as combinations of earlier ones."""
        return [self._fitted.names[column] for column in self._fitted.core.aliased()]

    @property
    def notes(self) -> list[str]:
        """Everything that the user should know of this fit, as short sentences."""
        return notes_of(self._fitted)

    @cached_property
    def solver(self) -> Solver:
        """How the fit was computed: `.method`, `.isa`, `.threads` and `.condition`."""
        return Solver._of(self._fitted)

    @property
    def xtx(self) -> pd.DataFrame:
        """X'WX, aliased columns included. Here and in `xty`, X is less any fixed effects."""
        return self._fitted.square(self._fitted.core.xtx())

    @property
    def xty(self) -> pd.Series[float]:
        """X'Wy, where y is less any offset."""
        return self._fitted.series(self._fitted.core.xty())

    @property
    def xtx_inv(self) -> pd.DataFrame:
        """The inverse of X'WX without its aliased columns, whose entries are NaN."""
        return self._fitted.square(self._fitted.core.xtx_inverse(self._fitted.threads))

    def model_matrix(self) -> pd.DataFrame:
        """The design matrix of the rows that were used, indexed as the input was.

        The fit never builds it; this does, at 8 bytes a cell.
        """
        fitted = self._fitted
        rows = fitted.data.rows
        columns = _core.model_matrix(fitted.core, rows.source, fitted.threads)
        matrix = outputs.matrix_frame(columns.T, rows.labels(), fitted.names)
        dropped = np.isnan(columns[0] if len(columns) else self.fitted)
        return matrix[~dropped] if dropped.any() else matrix

    @overload
    def predict(self, new: Any, interval: None = None) -> Floats: ...

    @overload
    def predict(
        self,
        new: Any,
        interval: Literal["confidence", "prediction"],
        level: float = 0.95,
        *,
        weights: Any = None,
    ) -> pd.DataFrame: ...

    def predict(
        self, new: Any, interval: str | None = None, level: float = 0.95, *, weights: Any = None
    ) -> Floats | pd.DataFrame:
        """Predict the response of new rows.

        Args:
            new: A table in memory with the predictors' columns; or, after `lm_fit`, an array like
                `X`.
            interval: `"confidence"` for the mean response, or `"prediction"` for a new observation.
            level: The confidence level, between 0 and 1.
            weights: The new rows' weights, which a prediction interval needs after a weighted fit:
                a number, a vector or a column's name. By default, the fit's own column in `new`.

        Returns:
            An array with a value for each row: NaN where it is incomplete, or not estimable. With
            an `interval`, a DataFrame of `fit`, `lower`, `upper` and `se_fit`.

        Raises:
            DataError: A column is absent or of another kind, or a factor has a level that was not
                fitted.
        """
        level = confidence_level(level)
        if interval is None:
            return prediction.predict(self._fitted, new)
        return prediction.predict_interval(self._fitted, new, interval, level, weights)

    def score(self, new: Any, y: Any = None) -> prediction.Score:
        """Measure the errors of prediction on held-out rows.

        Args:
            new: A table with the predictors and the response; or, after `lm_fit`, the new `X`.
            y: The new response, after `lm_fit` only.

        Returns:
            A `Score`, with `.rmse`, `.mae`, `.r2` and `.n`.
        """
        return prediction.score(self._fitted, new, y)
