"""Standardised residuals against the quantiles of the normal distribution."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gramian.arrays import Floats
from gramian.drawing.canvas import GREY
from gramian.drawing.cloud import MOST_DOTS, draw_dots
from gramian.drawing.row_labels import label_rows
from gramian.plots.residuals import Residuals, largest
from gramian.ranks import Ranked

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Of many rows, this many at each end are all drawn. Those between overlap, so that a few to each
# pixel look the same as all of them.
_TAIL, _BETWEEN = 1000, 2000


def draw_quantiles(axes: Axes, rows: Residuals, labelled: int) -> None:
    from scipy import special

    ranked = Ranked(rows.standardized, rows.counts)
    total = ranked.total
    shift = 3 / 8 if total <= 10 else 1 / 2  # As R's ppoints.

    def normal(ranks: Floats) -> Floats:
        return np.asarray(special.ndtri((ranks + 1 - shift) / (total + 1 - 2 * shift)))

    if total <= MOST_DOTS:
        ranks = np.arange(total, dtype=np.float64)
    else:
        tail = np.arange(_TAIL, dtype=np.float64)
        edge = normal(tail[-1:])[0]
        between = np.floor(special.ndtr(np.linspace(edge, -edge, _BETWEEN)) * total)
        ranks = np.unique(np.concatenate([tail, between, total - 1 - tail]))
    draw_dots(axes, normal(ranks), ranked.at(ranks))
    axes.autoscale_view()
    axes.set_autoscale_on(False)

    quartiles = np.array([0.25, 0.75])
    first, third = zip(special.ndtri(quartiles), ranked.quantiles(quartiles), strict=True)
    axes.axline(first, third, color=GREY, linestyle="--", linewidth=1, gid="quartile line")

    # The most extreme rows take the ranks at either end, in turn.
    extreme = largest(np.abs(rows.standardized), labelled)
    values = rows.standardized[extreme]
    counts = np.ones(len(extreme)) if rows.counts is None else rows.counts[extreme]
    is_low = values < 0
    outside = np.where(is_low, np.cumsum(counts * is_low), np.cumsum(counts * ~is_low)) - counts
    places = normal(np.where(is_low, outside, total - 1 - outside))
    label_rows(axes, places, values, rows.names(extreme))
