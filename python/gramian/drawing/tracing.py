"""Where to evaluate a function so that straight lines between the points follow it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Floats

# As a share of the curve's height, this is well under a pixel.
_TOLERANCE = 1e-4

# Rounding, as a share of the values themselves.
_NOISE = 1e-12

# A stretch that bends is cut in four, up to 14 times: a jump ends up 4e-9 as wide as it began.
_CUTS = np.array([0.25, 0.5, 0.75])
_ROUNDS = 14

# A curve that needs more has more turns than a panel has pixels.
_MOST_NODES = 4000


def traced(function: Callable[[Floats], Floats], nodes: Floats) -> tuple[Floats, bool]:
    """These sorted nodes, with more where a curve bends, jumps or ends; and whether they suffice.

    `function` gives a row for each point and a column for each curve, with NaN where there is none.
    """
    heights = function(nodes)
    if not (known := heights[~np.isnan(heights)]).size:
        return nodes, True
    tolerance = _TOLERANCE * np.ptp(known) + _NOISE * np.abs(known).max()
    stretches = np.arange(len(nodes) - 1)
    for _ in range(_ROUNDS):
        ends = np.column_stack([stretches, stretches + 1])
        inside, lines = _cut(nodes[ends]), _cut(heights[ends])
        found = function(inside.ravel()).reshape(lines.shape)
        is_off = (np.abs(found - lines) > tolerance) | (np.isnan(found) != np.isnan(lines))
        changes = np.isnan(heights[ends]).sum(axis=1) == 1
        bends = is_off.any(axis=(1, 2)) | changes.any(axis=1)
        if not bends.any():
            break
        if len(nodes) + inside[bends].size > _MOST_NODES:
            return nodes, False
        starts = np.append(nodes[stretches[bends]], inside[bends])
        nodes, first = np.unique(np.append(nodes, inside[bends]), return_index=True)
        heights = np.vstack([heights, *found[bends]])[first]
        stretches = np.unique(np.searchsorted(nodes[:-1], starts).clip(max=len(nodes) - 2))
    return nodes, True


def _cut(ends: Floats) -> Floats:
    """The second axis has each stretch's two ends, and in the result its cuts."""
    shares = _CUTS.reshape(-1, *[1] * (ends.ndim - 2))
    return ends[:, :1] + shares * (ends[:, 1:] - ends[:, :1])


def bracket(nodes: Floats, points: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """The nodes below and above each point, and its share of the way. A node is both its own."""
    below = np.searchsorted(nodes, points, side="right") - 1
    shares = (points - nodes[below]) / np.append(np.diff(nodes), 1)[below]
    return below, below + (shares > 0), shares
