"""The bases of `bs` and `ns`."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gramian.arrays import Floats

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

CUBIC = 3
# As in R, a knot leaves the boundary by this share of the way to the next knot.
_SHOVE = 1 / 8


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


def off_boundary(inner: list[float], boundary: tuple[float, float]) -> list[float]:
    """Quantiles of tied values may fall on a boundary knot, where they would add no freedom.

    They stay only if there is no other knot to move towards.
    """
    for end, nearest in zip(boundary, (min, max), strict=True):
        if others := [knot for knot in inner if knot != end]:
            moved = end + (nearest(others) - end) * _SHOVE
            inner = [moved if knot == end else knot for knot in inner]
    return inner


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
    curves = _curves(basis)
    anchors = values.clip(*basis.boundary) if basis.natural else values
    rows = curves(anchors)
    if basis.natural and (beyond := np.flatnonzero(np.abs(values - anchors) > 0)).size:
        distances = values[beyond] - anchors[beyond]
        rows[beyond] += distances[:, np.newaxis] * curves(anchors[beyond], nu=1)
    return list(np.ascontiguousarray(rows.T))


def spline_slopes(basis: Spline, values: Floats) -> list[Floats]:
    anchors = np.clip(values, *basis.boundary) if basis.natural else values
    rows = _curves(basis)(anchors, nu=1)
    if basis.degree == 1:
        # At a knot, the mean of the slopes on either side.
        rows = (rows + _curves(basis)(np.nextafter(anchors, -np.inf), nu=1)) / 2
    return list(np.ascontiguousarray(rows.T))


# Making them takes longer than a few rows do.
@lru_cache(64)
def _curves(basis: Spline) -> BSpline[np.float64]:
    from scipy.interpolate import BSpline

    return BSpline(np.array(basis.knots), np.array(basis.weights), basis.degree)


def _as_tuples(matrix: Floats) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, matrix.tolist()))
