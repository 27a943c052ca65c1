"""A scikit-learn estimator."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gramian import _core
from gramian.arguments import as_real, flag, whole_number
from gramian.arrays import Floats
from gramian.data.values import Computed
from gramian.errors import DataError
from gramian.extras import import_extra
from gramian.fit import Fit
from gramian.fits import Fits
from gramian.model.array_specification import array_frame
from gramian.model.estimate import estimate
from gramian.model.extras import Extras
from gramian.model.minimum_norm import MinimumNorm
from gramian.model.options import Options
from gramian.model.response_columns import ResponseColumns

if not TYPE_CHECKING:
    import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data


class LinearRegression(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A drop-in for scikit-learn's `LinearRegression`, without `positive`.

    As there, collinear columns get the minimum-norm coefficients with no warning, NaN is refused,
    and sparse input is accepted.

    Args:
        fit_intercept: Whether to fit an intercept.
        copy_X: Has no effect: X is neither copied nor written.
        tol: Directions of X whose singular values are under this share of the largest are left out
            as noise. By default it is scikit-learn's 1e-6, but a column in large units costs no
            other column its place. With 0, only what gramian finds aliased is left out.
        n_jobs: The number of threads. None or a negative number leaves it to the environment.

    Attributes:
        coef_: The slopes; a row for each target if `y` was 2-D.
        intercept_: The intercept, or one for each target; 0.0 without `fit_intercept`.
        rank_: The rank of X, centred if there is an intercept.
        fit_: The `Fit`, or for several targets the `Fits`, with standard errors and the rest.
            There an aliased column's coefficient is NaN. Pickled, it keeps no training rows.
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit one target, or several.

        Args:
            X: An array, a data frame or a sparse matrix, with a row for each sample.
            y: A value for each sample, or a column for each target.
            sample_weight: Precision weights: one for each sample, or one number for all.

        Returns:
            This estimator.
        """
        if self.tol is not None and not as_real(self.tol) >= 0:
            raise ValueError(f"tol must be None or a number from 0, not {self.tol!r}.")
        checks = {"accept_sparse": "csr", "ensure_all_finite": False}
        X, y = validate_data(self, X, y, y_numeric=True, multi_output=True, **checks)
        try:
            fits = self._fit(X, y if isinstance(y, np.ndarray) else y.toarray(), sample_weight)
        except DataError:
            # The fit's own pass finds these. This only gives them scikit-learn's words.
            assert_all_finite(X, input_name="X", estimator_name=type(self).__name__)
            raise
        threads = self._threads() or 0
        solvers = [
            MinimumNorm(core, bool(self.fit_intercept), self.tol, threads) for core, _ in fits
        ]
        solutions = np.vstack([s.coefficients(n) for s, (_, n) in zip(solvers, fits, strict=True)])
        solutions = solutions.astype(np.float32 if X.dtype == np.float32 else np.float64)
        first = int(self.fit_intercept)
        slopes, intercepts = solutions[:, first:], solutions[:, 0]
        self.coef_ = slopes if y.ndim == 2 else slopes[0]
        self.intercept_ = (intercepts if y.ndim == 2 else intercepts[0]) if first else 0.0
        self.rank_ = solvers[0].rank
        self._centred_factor = solvers[0].centred_factor
        self._singular_count = min(X.shape)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> list[tuple[_core.Fit, int]]:
        """Each fit, and the number of consecutive targets that share it."""
        rows, width = X.shape
        is_sparse = not isinstance(X, np.ndarray)
        if sample_weight is not None:
            sample_weight = np.asarray(sample_weight, dtype=np.float64)
            if sample_weight.ndim == 0:
                sample_weight = np.broadcast_to(sample_weight, rows)
            if not sample_weight.any():
                raise ValueError("Sample weights must contain at least one non-zero number.")
        names = getattr(self, "feature_names_in_", None)
        if names is not None and len({*names, "(Intercept)"}) <= width:
            names = None
        frame, _ = array_frame(
            np.broadcast_to(0.0, (rows, width)) if is_sparse else X,
            y,
            flag("fit_intercept", self.fit_intercept),
            names,
            Extras(sample_weight),
        )
        if is_sparse:

            def densify(start: int, stop: int) -> list[Floats]:
                return list(X[start:stop].toarray(order="F").T)

            dense = frame.inputs[0]._replace(values=Computed(width, densify))
            frame = frame._replace(inputs=(dense, *frame.inputs[1:]))
        results = estimate(frame, Options.of("auto", "raise", self._threads()))
        listed = frame.responses
        self.fit_ = Fits(ResponseColumns(listed.labels, results)) if listed else Fit(results[0])
        return [(shared.core, len(shared.positions)) for shared in results]

    def _threads(self) -> int | None:
        """scikit-learn spells "as many as there are" with a negative number."""
        if self.n_jobs is None or as_real(self.n_jobs) <= 0:
            return None
        return whole_number("n_jobs", self.n_jobs, least=1)

    @property
    def singular_(self) -> Floats:
        """The singular values of the centred, weighted X."""
        values = np.linalg.svd(self._centred_factor, compute_uv=False)
        return np.pad(values, (0, self._singular_count - len(values)))

    def predict(self, X: Any) -> Any:
        """Predict each row, as `X @ coef_.T + intercept_`.

        Args:
            X: With the columns that were fitted.

        Returns:
            A value for each row; a column for each target if `y` was 2-D.
        """
        check_is_fitted(self)
        formats = ["csr", "csc", "coo"]
        X = validate_data(self, X, accept_sparse=formats, ensure_all_finite=False, reset=False)
        with np.errstate(all="ignore"):
            predictions = X @ self.coef_.T
            predictions += self.intercept_
        # What is not finite in X shows here, which saves a pass over it.
        if not np.isfinite(predictions).all():
            assert_all_finite(X, input_name="X", estimator_name=type(self).__name__)
        return predictions
