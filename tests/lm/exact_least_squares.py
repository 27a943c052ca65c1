"""Least squares of a float64 matrix in exact rational arithmetic, quick enough for many rows."""

from fractions import Fraction

import numpy as np

# Products of two 20-bit slices, summed over 2^12 rows, stay below 2^53: float64 is exact.
_SLICE_BITS = 20
_BLOCK_ROWS = 1 << 12
_MOST_SLICES = 10


def exact_fit(matrix, response, weights=None):
    """The coefficients and their standard errors. Weights may have 24 significant bits."""
    columns = np.column_stack([matrix, response])
    weighted = [columns]
    if weights is not None:
        assert (weights.astype(np.float32) == weights).all()
        # With 24 and 29 bits, neither half is rounded when it is weighted.
        high = columns.astype(np.float32).astype(np.float64)
        weighted = [weights[:, np.newaxis] * half for half in (high, columns - high)]
    swept = sum(_cross_products(columns, half) for half in weighted)
    rows, width = matrix.shape
    for k in range(width):
        pivot, row = swept[k, k], swept[k].copy()
        swept -= np.outer(row, row / pivot)
        swept[k] = swept[:, k] = row / pivot
        swept[k, k] = -1 / pivot
    variances = -swept.diagonal()[:-1] * swept[-1, -1] / (rows - width)
    return swept[-1, :-1].astype(float), np.sqrt(variances.astype(float))


def _cross_products(left, right):
    width = left.shape[1]
    tops = [np.frexp(np.abs(side).max(axis=0))[1] for side in (left, right)]
    sums = np.zeros((_MOST_SLICES * width, _MOST_SLICES * width), np.int64)
    for start in range(0, len(left), _BLOCK_ROWS):
        lefts, rights = (
            _slices(side[start : start + _BLOCK_ROWS] * 2.0**-top)
            for side, top in zip((left, right), tops, strict=True)
        )
        # Unlike BLAS, einsum starts no threads, which crawl on a busy machine.
        sums[: len(lefts), : len(rights)] += np.einsum("ik,jk", lefts, rights).astype(np.int64)
    by_slice = sums.astype(object).reshape(_MOST_SLICES, width, _MOST_SLICES, width)
    places = np.array([1 << _SLICE_BITS * k for k in reversed(range(_MOST_SLICES))], object)
    units = [[Fraction(2) ** (int(e) - _SLICE_BITS * _MOST_SLICES) for e in top] for top in tops]
    return (by_slice.transpose(1, 3, 0, 2) @ places @ places) * np.outer(*units)


def _slices(block):
    """Whole numbers: the first 20 bits of each column, then the next 20, until none is left."""
    rest = np.array(block.T, order="C")
    slices = [rest[:0]]
    while rest.any():
        rest *= 2**_SLICE_BITS
        slices.append(np.rint(rest))
        rest -= slices[-1]
    return np.vstack(slices)
