"""Of all the coefficients that give a collinear model's fit, those with the shortest slopes."""

import numpy as np

from gramian.arrays import Floats
from gramian.model.fitted import Fitted

# scikit-learn's default share of the largest singular value.
_DEFAULT_TOLERANCE = 1e-6

# Scaled, one-hot and spline columns spread less than this, and their sizes can be compared.
_MOST_STANDARD_SPREAD = 2


def _root_of_total_weight(fit: Fitted) -> float:
    """The norm of a column of ones."""
    ones = fit.core.for_terms([], fit.threads, add_intercept=True, as_it_is=True)
    return float(ones.triangular_factor()[0])


class MinimumNorm:
    """Solves for any response of one design. An intercept does not count towards the length.

    Directions whose singular values are under `tolerance` of the largest are left out, as noise.
    Without a tolerance that is 1e-6, but columns in large units do not raise the bar for the rest.
    """

    def __init__(self, fit: Fitted, tolerance: float | None) -> None:
        self._first = int(fit.specification.intercept)
        self._factor = fit.triangular_factor()
        self.centred_factor = self._factor[self._first :, self._first :]
        self.rank = len(self.centred_factor)
        self._pseudo_inverse: Floats | None = None
        if self.rank == 0:
            return
        kept = np.delete(np.arange(len(fit.names)), fit.core.aliased())[self._first :] - self._first
        norms = np.hypot.reduce(self.centred_factor, axis=0)
        unit = _root_of_total_weight(fit)
        if tolerance is None and norms.max() > _MOST_STANDARD_SPREAD * unit:
            # Powers of years are nearly collinear, but much is left of each in its turn.
            least = _DEFAULT_TOLERANCE * unit
            if np.abs(np.diag(self.centred_factor[:, kept])).min() < least:
                self._truncate(absolute=least)
            return
        share = _DEFAULT_TOLERANCE if tolerance is None else tolerance
        # Frobenius norms bound the condition number, which spares most fits the decomposition.
        inverse = fit.inverse_factor()[self._first :, self._first :]
        if share * np.hypot.reduce(norms) * np.hypot.reduce(inverse, axis=None) >= 1:
            self._truncate(relative=share)

    def _truncate(self, *, relative: float = 0, absolute: float = 0) -> None:
        left, values, right = np.linalg.svd(self.centred_factor, full_matrices=False)
        rank = int(np.count_nonzero(values > max(relative * values[0], absolute)))
        if rank < self.rank:
            self.rank = rank
            self._pseudo_inverse = right[:rank].T @ (left[:, :rank] / values[:rank]).T

    def coefficients(self, fit: Fitted) -> Floats:
        first, effects = self._first, fit.core.effects()
        if self._pseudo_inverse is not None:
            slopes = self._pseudo_inverse @ effects[first:]
        elif fit.statistics.rank == len(fit.names):
            return fit.core.coefficients()
        else:
            slopes = self._shortest(effects[first:])
        if not first:
            return slopes
        return np.append((effects[0] - self._factor[0, 1:] @ slopes) / self._factor[0, 0], slopes)

    def _shortest(self, effects: Floats) -> Floats:
        from scipy import linalg

        transposed = self.centred_factor.T
        slopes = np.zeros(len(transposed))
        if self.rank:
            # Householder QR is accurate row by row, whatever their units, if the largest come first.
            order = np.argsort(-np.abs(transposed).max(axis=1), kind="stable")
            basis, triangle, pivots = linalg.qr(transposed[order], mode="economic", pivoting=True)
            slopes[order] = basis @ linalg.solve_triangular(triangle, effects[pivots], trans="T")
        return slopes
