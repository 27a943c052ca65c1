"""A third opinion, by Gram-Schmidt in extended precision, for where gramian and R differ."""

import math

import numpy as np


def orthonormalised(X):
    """Q and R, with each column taken twice so that Q is orthogonal to its last digit."""
    Q, R = np.array(X, np.longdouble, order="F"), np.zeros((X.shape[1],) * 2, np.longdouble)
    for j in range(X.shape[1]):
        for _ in range(2):
            shares = Q[:, j] @ Q[:, :j]
            Q[:, j] -= Q[:, :j] @ shares
            R[:j, j] += shares
        R[j, j] = np.sqrt(Q[:, j] @ Q[:, j])
        Q[:, j] /= R[j, j] or 1
    return Q, R


def shares_left(X, weights):
    """What the earlier columns leave of the last: of its norm, and of its norm about the mean."""
    R = orthonormalised(X * np.sqrt(weights)[:, None])[1][:, -1]
    with np.errstate(invalid="ignore"):
        return tuple(float(R[-1] / np.sqrt(part @ part)) for part in (R, R[1:]))


def _halves(values):
    """Two numbers of 26 bits each, whose products with others are exact."""
    scaled = values * (2**27 + 1)
    high = scaled - (scaled - values)
    return high, values - high


def _less_a_guess(X, y):
    """Rough coefficients and their exact residuals, so that a near-perfect fit keeps its digits."""
    scales = np.abs(X).max(axis=0)
    guess = np.linalg.lstsq(X / scales, y)[0] / scales
    products = [-part * factor for part in _halves(X) for factor in _halves(guess)]
    return guess, [math.fsum(row) for row in np.column_stack([y, *products]).tolist()]


def answers(X, y, weights, clusters):
    """The coefficients and each kind of standard error, of columns of full rank."""
    guess, y = _less_a_guess(X, y)
    root = np.sqrt(np.asarray(weights, np.longdouble))
    Q, R = orthonormalised(np.column_stack([X, y]) * root[:, None])
    (n, p), residuals = X.shape, Q[:, -1] * R[-1, -1]
    inverse = np.eye(p, dtype=np.longdouble)
    for j in reversed(range(p)):
        inverse[j] = (inverse[j] - R[j, j + 1 : p] @ inverse[j + 1 :]) / R[j, j]
    Q = Q[:, :p]
    remainders = 1 - (Q * Q).sum(axis=1)
    for row in np.flatnonzero(remainders < 1e-3):
        # The hat matrix is its own square, which gives 1 - h without a subtraction.
        others = np.delete(Q @ Q[row], row)
        remainders[row] = others @ others / (Q[row] @ Q[row])
    scores = Q @ inverse.T * residuals[:, None]
    sums = np.array([scores[clusters == each].sum(axis=0) for each in np.unique(clusters)])
    # A row of leverage 1 has no part in the errors that exist.
    deleted = scores[remainders > 1e-15] / remainders[remainders > 1e-15, None]
    variances = {
        "classical": (inverse * inverse).sum(axis=1) * R[-1, -1] ** 2 / (n - p),
        "HC1": (scores * scores).sum(axis=0) * n / (n - p),
        "HC3": (deleted * deleted).sum(axis=0),
        "clustered": (sums * sums).sum(axis=0) * len(sums) / (len(sums) - 1) * (n - 1) / (n - p),
    }
    errors = {kind: np.sqrt(values).astype(float) for kind, values in variances.items()}
    return (
        {"coef": (guess + inverse @ R[:p, -1]).astype(float), **errors},
        Q @ inverse.T,
        remainders,
    )
