"""The bases of `bs` and `ns`."""

from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Floats

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

CUBIC = 3

# The recurrence's twenty or so vectors then stay in a core's cache.
_BLOCK_ROWS = 4096
# A binary search mispredicts its branches, and is slower than this many comparisons.
_MOST_KNOTS_COMPARED = 128


@dataclass(frozen=True, slots=True)
class Spline:
    """Columns that are each a weighted sum of the B-splines on one sequence of knots."""

    degree: int
    knots: tuple[float, ...]
    """In order, with each boundary knot `degree + 1` times."""

    weights: tuple[tuple[float, ...], ...]
    """A row for each B-spline, and a column for each column of the basis."""

    natural: bool
    """Beyond the boundary knots a natural spline is straight; any other keeps its outer pieces."""

    @property
    def width(self) -> int:
        return len(self.weights[0])

    @property
    def boundary(self) -> tuple[float, float]:
        return self.knots[0], self.knots[-1]


def knot_shares(count: int) -> list[float]:
    """The probabilities of `count` quantiles that share out the values evenly."""
    return [float(share) for share in np.linspace(0, 1, count + 2)[1:-1]]


def b_spline(
    inner: list[float], boundary: tuple[float, float], degree: int, intercept: bool
) -> Spline:
    """The B-splines themselves, less the first unless `intercept`."""
    low, high = boundary
    order = degree + 1
    size = len(inner) + order
    weights = np.eye(size)[:, 0 if intercept else 1 :]
    # A knot on the boundary adds a B-spline that is zero everywhere. It keeps its column, as in R,
    # but leaves the knots, where it would make the outer piece empty and spoil extrapolation.
    weights = weights[inner.count(low) : size - inner.count(high)]
    knots = (low,) * order + tuple(sorted(k for k in inner if low < k < high)) + (high,) * order
    return Spline(degree, knots, _as_tuples(weights), natural=False)


def natural_spline(inner: list[float], boundary: tuple[float, float], intercept: bool) -> Spline:
    """The cubic splines with no curvature at the boundary knots.

    They are the null space of two constraints. Householder's QR picks the same basis of it as R.
    """
    cubic = b_spline(inner, boundary, CUBIC, intercept)
    curvature = _curves(cubic)(boundary, nu=2) + 0.0  # A -0.0 would turn a reflection round.
    null_space = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    weights = np.array(cubic.weights) @ null_space
    return Spline(CUBIC, cubic.knots, _as_tuples(weights), natural=True)


def spline_columns(basis: Spline, values: Floats) -> list[Floats]:
    anchors = np.clip(values, *basis.boundary) if basis.natural else values
    splines = _b_splines(basis, anchors)
    columns = [_weighted_sum(splines, weights) for weights in zip(*basis.weights, strict=True)]
    if basis.natural and len(beyond := np.flatnonzero(np.abs(values - anchors) > 0)):
        distances = values[beyond] - anchors[beyond]
        slopes = _curves(basis)(anchors[beyond], nu=1)
        for column, slope in zip(columns, slopes.T, strict=True):
            column[beyond] += distances * slope
    if len(missing := np.flatnonzero(np.isnan(values))):
        for column in columns:
            column[missing] = np.nan
    return columns


def _b_splines(basis: Spline, values: Floats) -> Floats:
    """A row for each B-spline, by de Boor's recurrence on the `degree + 1` that are not zero."""
    degree, knots = basis.degree, np.array(basis.knots)
    count = len(knots) - degree - 1
    # For each piece, the `degree` knots on either side of it.
    nearby = knots[np.add.outer(np.arange(1, 2 * degree + 1), np.arange(count - degree))]
    splines = np.zeros((count, len(values)))
    cells = splines.reshape(-1)
    for start in range(0, len(values), _BLOCK_ROWS):
        x = values[start : start + _BLOCK_ROWS]
        pieces = _pieces(knots[degree + 1 : count], x)
        below, above = np.split(nearby.take(pieces, axis=1), [degree])
        before, after = x - below, above - x
        heights = np.zeros((degree + 1, len(x)))
        heights[0] = 1
        for done in range(1, degree + 1):
            shares = above[:done] - below[-done:]
            np.divide(heights[:done], shares, out=shares)
            np.multiply(shares, after[:done], out=heights[:done])
            shares *= before[-done:]
            heights[1 : done + 1] += shares
        places = pieces * len(values) + np.arange(start, start + len(x))
        for later, height in enumerate(heights):
            cells[later * len(values) :][places] = height
    return splines


def _pieces(inner: Floats, values: Floats) -> NDArray[np.intp]:
    """How many of the inner knots each value has reached."""
    if len(inner) > _MOST_KNOTS_COMPARED:
        return inner.searchsorted(values, side="right")
    reached = values >= inner[:, np.newaxis]
    return np.asarray(reached.view(np.uint8).sum(axis=0, dtype=np.uint8), np.intp)


def _weighted_sum(rows: Floats, weights: tuple[float, ...]) -> Floats:
    """Nearly all the weights are 0 or 1. The result may be one of the rows, and not a copy."""
    terms = [rows[i] if w == 1 else rows[i] * w for i, w in enumerate(weights) if w]
    return reduce(np.add, terms) if terms else np.zeros(rows.shape[1])


def _curves(basis: Spline) -> "BSpline[np.float64]":
    from scipy.interpolate import BSpline

    return BSpline(np.array(basis.knots), np.array(basis.weights), basis.degree)


def _as_tuples(matrix: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, matrix.tolist()))
