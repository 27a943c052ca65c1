"""Of all the coefficients that give a collinear model's fit, those with the shortest slopes."""

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.model.inputs import numeric_part
from gramian.model.results import triangular_factor

# scikit-learn's default share of the largest singular value.
_DEFAULT_TOLERANCE = 1e-6

# Scaled, one-hot and spline columns spread less than this, and their sizes can be compared.
_MOST_STANDARD_SPREAD = 2


class MinimumNorm:
    """For every response of a fit of plain columns. An intercept does not count in the length.

    Directions whose singular values are under `tolerance` of the largest are left out, as noise.
    Without a tolerance that is 1e-6, but columns in large units do not raise the bar for the rest.
    """

    def __init__(
        self, core: _core.Fit, intercept: bool, tolerance: float | None, threads: int
    ) -> None:
        self._first, self._threads = int(intercept), threads
        self._adopt(core, np.arange(len(core.coefficients()) - self._first))
        self.rank = len(self.centred_factor)
        self._pseudo_inverse: Floats | None = None
        if self.rank:
            # A norm that overflows only sends the fit on to the decomposition.
            with np.errstate(all="ignore"):
                self._leave_out_noise(tolerance)

    def _leave_out_noise(self, tolerance: float | None) -> None:
        core = self._core
        norms = np.sqrt(np.einsum("ij,ij->j", self.centred_factor, self.centred_factor))
        ones = self._norm_of_ones()
        if tolerance is None and norms.max() > _MOST_STANDARD_SPREAD * ones:
            # Powers of years are nearly collinear, but much is left of each in its turn.
            kept = np.delete(self._factor, core.aliased(), axis=1)
            if np.diag(kept)[self._first :].min() < _DEFAULT_TOLERANCE * ones:
                self._truncate(absolute=_DEFAULT_TOLERANCE * ones)
            return
        share = _DEFAULT_TOLERANCE if tolerance is None else tolerance
        # Frobenius norms bound the condition number, which spares most fits the decomposition.
        inverse = core.inverse_factor().reshape(self._factor.shape[::-1])[self._first :]
        condition = np.sqrt(np.square(norms).sum() * np.einsum("ij,ij", inverse, inverse))
        if not condition * max(share, _DEFAULT_TOLERANCE) < 1:
            self._truncate(relative=share)

    def _norm_of_ones(self) -> float:
        if self._first:
            return float(self._factor[0, 0])
        alone = self._core.for_terms([], self._threads, add_intercept=True, as_it_is=True)
        return float(alone.triangular_factor()[0])

    def _adopt(self, core: _core.Fit, order: np.ndarray) -> None:
        self._core, self._order = core, order
        self._factor = triangular_factor(core)
        self.centred_factor = self._factor[self._first :, self._first :]

    def _truncate(self, *, relative: float = 0, absolute: float = 0) -> None:
        from scipy import linalg

        if self._core.aliased():
            # A column of noise that came early may have taken the place of a real one.
            width = self._factor.shape[1]
            cross = self._core.xtx().reshape(width, width)
            if self._first:
                cross = cross[1:, 1:] - np.outer(cross[0, 1:], cross[0, 1:] / cross[0, 0])
            order = linalg.lapack.dpstrf(cross, tol=0)[1] - 1
            terms = [[numeric_part(column)] for column in order.tolist()]
            self._adopt(self._core.for_terms(terms, self._threads, as_it_is=True), order)
        left, values, right = np.linalg.svd(self.centred_factor, full_matrices=False)
        self.rank = rank = int(np.count_nonzero(values > max(relative * values[0], absolute)))
        if rank < len(values):
            self._pseudo_inverse = (left[:, :rank] / values[:rank]) @ right[:rank]

    def coefficients(self, responses: int) -> Floats:
        """A row for each response."""
        first, factor = self._first, self._factor
        if self._pseudo_inverse is None and not self._core.aliased():
            solved = self._core.estimates_of_each()[0]
        else:
            effects = np.array([self._core.for_response(j).effects() for j in range(responses)])
            solved = np.zeros((responses, factor.shape[1]))
            solved[:, first:] = self._slopes(effects[:, first:])
            if first:
                solved[:, 0] = (effects[:, 0] - solved[:, 1:] @ factor[0, 1:]) / factor[0, 0]
        solved[:, first + self._order] = solved[:, first:].copy()
        return solved

    def _slopes(self, effects: Floats) -> Floats:
        from scipy import linalg

        if self._pseudo_inverse is not None:
            return np.asarray(effects @ self._pseudo_inverse)
        transposed = self.centred_factor.T
        slopes = np.zeros((len(transposed), len(effects)))
        if self.rank:
            # Householder QR is accurate row by row, in any units, if the largest come first.
            order = np.argsort(-np.abs(transposed).max(axis=1), kind="stable")
            basis, triangle, pivots = linalg.qr(transposed[order], mode="economic", pivoting=True)
            slopes[order] = basis @ linalg.solve_triangular(triangle, effects.T[pivots], trans="T")
        return slopes.T
