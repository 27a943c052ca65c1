"""Cleveland's (1979) robust local regression, with the settings and cut-offs of R's `lowess`."""

import numpy as np

from gramian.arrays import Floats
from gramian.ranks import Ranked

_SPAN = 2 / 3
_ROBUST_PASSES = 3

# The curve is computed at points about this share of the range apart, and is straight between.
_STEP = 0.01


def lowess(x: Floats, y: Floats, counts: Floats | None = None) -> tuple[Floats, Floats]:
    """The corners of the curve. Each point is repeated `counts` times."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    counts = np.ones(len(x)) if counts is None else counts[order]
    # Tied points share a column of the kernel, which makes a grid of cells cheap to smooth.
    distinct, starts = np.unique(x, return_index=True)
    unit = (distinct - x[0]) / (x[-1] - x[0] or 1)
    corners = _corners(unit)
    offsets = unit - unit[corners, np.newaxis]
    bandwidths = _bandwidths(unit, np.add.reduceat(counts, starts), unit[corners])
    with np.errstate(divide="ignore", invalid="ignore"):
        kernel = _tapered(np.where(offsets == 0, 0, np.abs(offsets) / bandwidths[:, np.newaxis]), 3)
    moments = (kernel, kernel * offsets, kernel * offsets * offsets)

    def curve_under(weights: Floats) -> Floats:
        sums = np.add.reduceat([weights, weights * y], starts, axis=1)
        return _local_lines(moments, sums, y[starts[corners]])

    curve = curve_under(counts)
    for _ in range(_ROBUST_PASSES):
        misses = np.abs(y - np.interp(x, distinct[corners], curve))
        limit = 6 * float(Ranked(misses, counts).quantiles(0.5))
        if limit <= 1e-7 * np.average(misses, weights=counts):
            break
        curve = curve_under(counts * _tapered(misses / limit, 2))
    return distinct[corners], curve


def _corners(x: Floats) -> list[int]:
    corners = [0]
    while (last := x[corners[-1]]) < x[-1]:
        following, beyond_step = np.searchsorted(x, [last, last + _STEP], side="right")
        corners.append(max(following, beyond_step - 1))
    return corners


def _bandwidths(x: Floats, counts: Floats, centres: Floats) -> Floats:
    """How far it is from each centre to the farthest of its share of the points."""
    ends = np.cumsum(counts)
    share = min(max(int(_SPAN * ends[-1] + 1e-7), 2), ends[-1])
    lasts = np.searchsorted(ends, ends - counts + share)
    whole = lasts < len(x)
    centres = centres[:, np.newaxis]
    return np.asarray(np.maximum(centres - x[whole], x[lasts[whole]] - centres).min(axis=1))


def _tapered(distances: Floats, power: int) -> Floats:
    """The bisquare for power 2, and the tricube for 3."""
    # Products, since NumPy takes ten times as long over a cube.
    near = np.where(distances <= 0.001, 0, np.where(distances <= 0.999, distances, 1))
    rest = 1 - near * near * (near if power == 3 else 1)
    return np.asarray(rest * rest * (rest if power == 3 else 1))


def _local_lines(moments: tuple[Floats, Floats, Floats], sums: Floats, otherwise: Floats) -> Floats:
    """Each corner's weighted line, at the corner: level where its neighbours have no spread.

    `sums` has the weight, and the weighted y, at each x.
    """
    # Not a matrix product, whose threads stall on a busy machine.
    (total, sum_y), (sum_x, sum_xy), (sum_xx, _) = (
        np.vecdot(moment, sums[:, np.newaxis]) for moment in moments
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        mean_x, mean_y = sum_x / total, sum_y / total
        variance = sum_xx / total - mean_x**2
        slopes = np.where(variance > 1e-6, (sum_xy / total - mean_x * mean_y) / variance, 0)
    return np.where(total > 0, mean_y - slopes * mean_x, otherwise)
