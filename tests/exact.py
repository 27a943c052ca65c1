"""Least squares in integer arithmetic. Only the final answers are rounded."""

from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

# Products of 16-bit limbs, summed over this many rows, are whole numbers that float64 holds.
_MOST_ROWS = 1 << 21


class Solution(NamedTuple):
    coef: np.ndarray
    se: np.ndarray
    nobs: int

    def error_of(self, coef, se):
        """The worst relative error. A coefficient is judged against at least sqrt(n) SEs."""
        size = np.maximum(np.abs(self.coef), np.sqrt(self.nobs) * self.se)
        errors = np.abs(np.asarray(coef) - self.coef) / size, np.abs(np.asarray(se) / self.se - 1)
        return float(np.max(errors))


def solve(X, y, *, intercept=True, weights=None, freq_weights=None):
    """The exact fit of complete data of full rank, with the arguments of `lm_fit`."""
    rows = len(y)
    columns = [*[np.ones(rows)] * intercept, *np.reshape(X, (rows, -1)).T, y]
    integers, units = zip(*map(_as_integers, columns), strict=True)
    copies = np.ones(rows, int) if freq_weights is None else np.asarray(freq_weights).astype(int)
    # The unit of the weights cancels from both the coefficients and their errors.
    factors = copies if weights is None else copies * _as_integers(weights)[0]
    nobs = int(copies[factors != 0].sum())

    limbs = _limbs(integers)
    is_weighted = weights is not None or freq_weights is not None
    gram = _gram(_limbs([c * factors for c in integers]) if is_weighted else limbs, limbs)
    coef, variances, rss = _eliminate(gram)
    scales = [units[-1] / unit for unit in units[:-1]]
    variance = rss / (nobs - len(coef))
    return Solution(
        np.array([float(b * scale) for b, scale in zip(coef, scales, strict=True)]),
        np.array([_root(variance * v * s**2) for v, s in zip(variances, scales, strict=True)]),
        nobs,
    )


def residuals(X, y):
    """The exact residuals of an unweighted fit with an intercept."""
    integers, units = zip(*map(_as_integers, [np.ones(len(y)), *X.T, y]), strict=True)
    limbs = _limbs(integers)
    coef, _, _ = _eliminate(_gram(limbs, limbs))
    fitted = sum(column * b for column, b in zip(integers, coef, strict=False))
    return ((integers[-1] - fitted) * units[-1]).astype(float)


def _as_integers(values):
    """Python integers, and the power of two that is their unit."""
    fractions, exponents = np.frexp(np.asarray(values, dtype=np.float64))
    least = int(exponents[fractions != 0].min())
    shifts = np.where(fractions != 0, exponents - least, 0).astype(object)
    significands = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    return significands << shifts, Fraction(2) ** (least - 53)


def _limbs(columns):
    """Signed digits in base 2^16, by column, place and row."""
    places = max(np.abs(column).max().bit_length() for column in columns) // 16 + 1
    data = b"".join([v.to_bytes(2 * places, "little", signed=True) for c in columns for v in c])
    shape = len(columns), -1, places
    digits = np.frombuffer(data, "<u2").reshape(shape).astype(np.float64)
    digits[..., -1] = np.frombuffer(data, "<i2").reshape(shape)[..., -1]
    return digits.transpose(0, 2, 1)


def _gram(left, right):
    rows = left.shape[2]
    assert rows <= _MOST_ROWS
    sums = left.reshape(-1, rows) @ right.reshape(-1, rows).T
    sums = sums.astype(np.int64).astype(object).reshape(*left.shape[:2], *right.shape[:2])
    places = [16 * np.arange(side.shape[1]).astype(object) for side in (left, right)]
    return (sums << (places[0][:, None, None] + places[1])).sum(axis=(1, 3))


def _eliminate(gram):
    """Coefficients, the diagonal of the inverse, and the RSS, by Bareiss's fraction-free sweeps."""
    size, previous = len(gram) - 1, 1
    for k in range(size):
        pivot, row = gram[k, k], gram[k].copy()
        gram = (gram * pivot - np.outer(row, row)) // previous
        gram[k] = gram[:, k] = row
        gram[k, k], previous = -previous, pivot
    return (
        [Fraction(gram[k, size], previous) for k in range(size)],
        [Fraction(-gram[k, k], previous) for k in range(size)],
        Fraction(gram[size, size], previous),
    )


def _root(square):
    return float((Decimal(square.numerator) / Decimal(square.denominator)).sqrt())
