"""Cleveland's (1979) robust local regression, with the settings and cut-offs of R's `lowess`."""

import numpy as np

from gramian.formula.frame import Floats
from gramian.plots.ranks import Ranked

_SPAN = 2 / 3
_ROBUST_PASSES = 3

# The curve is computed at points about this share of the range apart, and is straight between.
_STEP = 0.01


def lowess(x: Floats, y: Floats, counts: Floats | None = None) -> tuple[Floats, Floats]:
    """The corners of the curve. Each point is repeated `counts` times."""
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    counts = np.ones(len(x)) if counts is None else counts[order]
    unit = (x - x[0]) / (x[-1] - x[0] or 1)
    corners = _corners(unit)
    offsets = unit - unit[corners, np.newaxis]
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.abs(offsets) / _bandwidths(unit, counts, unit[corners])[:, np.newaxis]
    kernel = _tapered(np.where(offsets == 0, 0, distances), 3)
    moments = (kernel, kernel * offsets, kernel * offsets * offsets)

    curve = _local_lines(moments, y, counts, y[corners])
    for _ in range(_ROBUST_PASSES):
        misses = np.abs(y - np.interp(unit, unit[corners], curve))
        limit = 6 * float(Ranked(misses, counts).quantiles(0.5))
        if limit <= 1e-7 * np.average(misses, weights=counts):
            break
        curve = _local_lines(moments, y, counts * _tapered(misses / limit, 2), y[corners])
    return x[corners], curve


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


def _local_lines(
    moments: tuple[Floats, Floats, Floats], y: Floats, weights: Floats, otherwise: Floats
) -> Floats:
    """Each corner's weighted line, at the corner: level where its neighbours have no spread."""
    columns = np.column_stack([weights, weights * y])
    (total, sum_y), (sum_x, sum_xy), (sum_xx, _) = ((moment @ columns).T for moment in moments)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean_x, mean_y = sum_x / total, sum_y / total
        variance = sum_xx / total - mean_x**2
        slopes = np.where(variance > 1e-6, (sum_xy / total - mean_x * mean_y) / variance, 0)
    return np.where(total > 0, mean_y - slopes * mean_x, otherwise)
