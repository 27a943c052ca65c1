"""Of all the coefficients that give a collinear model's fit, those with the shortest slopes."""

import numpy as np

from gramian.arrays import Floats
from gramian.model.fitted import Fitted


def minimum_norm_coefficients(fit: Fitted) -> Floats:
    """The intercept, if there is one, does not count towards the length."""
    from scipy import linalg

    if fit.statistics.rank == len(fit.names):
        return fit.core.coefficients()
    first = int(fit.specification.intercept)
    factor, effects = fit.triangular_factor(), fit.core.effects()
    slopes = np.zeros(len(fit.names) - first)
    if fit.statistics.model_df:
        # Householder QR is accurate row by row, whatever their units, if the largest come first.
        transposed = factor[first:, first:].T
        order = np.argsort(-np.abs(transposed).max(axis=1), kind="stable")
        basis, triangle, pivots = linalg.qr(transposed[order], mode="economic", pivoting=True)
        slopes[order] = basis @ linalg.solve_triangular(
            triangle, effects[first:][pivots], trans="T"
        )
    if not first:
        return slopes
    return np.append((effects[0] - factor[0, 1:] @ slopes) / factor[0, 0], slopes)
