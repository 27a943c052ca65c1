"""A scatter plot with its smoother. Where rows are many, the crowded parts become a density."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Floats
from gramian.drawing.canvas import BLUE, PALE, RED
from gramian.drawing.lowess import lowess

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Beyond this, dots hide one another and their number stops showing.
MOST_DOTS = 5000

# Cells of about three pixels each way.
_ACROSS, _UP = 120, 90

# A row keeps its dot if its cell and the eight around it hold no more rows than this.
_SPARSE_ROWS = 12

# A line of rows fills three of those nine cells; a pile fills fewer.
_PILE_CELLS = 2

_SHADES = {BLUE: ("#a9d0e8", BLUE, "#00223a"), PALE: ("#dddddd", PALE, "#666666")}

_Span = tuple[float, float]


def draw_dots(axes: Axes, x: Floats, y: Floats, colour: str = BLUE, among: int = 0) -> None:
    """`among` counts the panel's dots, if these are one group's, under a curve of their colour."""
    count = among or len(x)
    size, opacity = (5, 0.8) if count <= 100 else (4, 0.6) if count <= 1000 else (2.5, 0.5)
    opacity *= 0.7 if among else 1
    axes.plot(x, y, "o", color=colour, markersize=size, alpha=opacity, mew=0, gid="rows")


def draw_rows(
    axes: Axes,
    x: Floats,
    y: Floats,
    counts: Floats | None,
    *,
    colour: str = BLUE,
    levels: int | None = None,
) -> None:
    """With no smoother. `levels` counts those of an axis that has one at each whole number."""
    if len(x) <= MOST_DOTS:
        draw_dots(axes, x, y, colour)
    elif levels is None:
        _draw_density(axes, x, y, counts, None, colour)
    else:
        # Each level has the same cells, so that all are shaded alike.
        each = 1 if levels > _ACROSS else max(_ACROSS // levels, 5)
        span = (0.5 / each - 0.5, levels - 0.5 - 0.5 / each)
        _draw_density(axes, x, y, counts, span, colour, levels * each)


def note_of_shading(rows: int) -> list[str]:
    if rows <= MOST_DOTS:
        return []
    return [
        f"{rows:,} rows: crowded parts are shaded by their count, on a log scale, and the rest are "
        "dots."
    ]


def draw_cloud(
    axes: Axes, x: Floats, y: Floats, counts: Floats | None, xlim: _Span | None = None
) -> None:
    """`xlim` is for an axis that is not just the range of `x`."""
    from matplotlib.lines import Line2D

    if len(x) <= MOST_DOTS:
        draw_dots(axes, x, y)
    else:
        x, y, counts = _draw_density(axes, x, y, counts, xlim)
    # Added as an artist, so that a curve that overshoots cannot widen the limits.
    axes.add_artist(Line2D(*lowess(x, y, counts), color=RED, linewidth=1.5, gid="smoother"))
    if xlim:
        axes.set_xlim(xlim)


def _draw_density(
    axes: Axes,
    x: Floats,
    y: Floats,
    counts: Floats | None,
    xlim: _Span | None,
    colour: str = BLUE,
    width: int = _ACROSS,
) -> tuple[Floats, Floats, Floats]:
    """Returns, for the smoother, each cell's count, its mean y and its column's mean x."""
    from matplotlib import colors

    outermost = left, right, bottom, top = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    across, x_edges = _bins(x, xlim or (x[left], x[right]), width)
    cells, y_edges = _bins(y, (y[bottom], y[top]), _UP)
    cells *= width
    cells += across

    def sums(values: Floats | None) -> Floats:
        return np.bincount(cells, values, _UP * width).astype(np.float64).reshape(_UP, width)

    rows = sums(None)
    totals = rows if counts is None else sums(counts)
    is_sparse = _around(rows) <= _SPARSE_ROWS
    shaded = np.ma.masked_where(is_sparse | (rows == 0), totals)
    image = axes.imshow(
        shaded,
        cmap=colors.LinearSegmentedColormap.from_list("rows", _SHADES[colour]),
        norm=colors.LogNorm(1, max(totals.max(), 10)),
        extent=(*x_edges, *y_edges),
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        gid="density",
    )
    # An image would otherwise fix the limits at its own edges, with no margin.
    image.sticky_edges.x.clear()
    image.sticky_edges.y.clear()

    # The outermost rows are dots even where they are crowded.
    dotted = np.union1d(np.flatnonzero(is_sparse.ravel()[cells]), outermost)
    axes.plot(x[dotted], y[dotted], "o", color=colour, ms=2.5, alpha=0.6, mew=0, gid="rows")

    filled = rows > 0
    sum_x, sum_y = (sums(v if counts is None else v * counts) for v in (x, y))
    columns = np.nonzero(filled)[1]
    centres_x = sum_x.sum(axis=0)[columns] / totals.sum(axis=0)[columns]
    centres_y = sum_y[filled] / totals[filled]

    # Discrete data can pile thousands of rows into a cell that, by itself, would be a mere speck.
    piles = ((rows > _SPARSE_ROWS) & (_around(filled.astype(np.float64)) <= _PILE_CELLS))[filled]
    axes.plot(centres_x[piles], centres_y[piles], "o", color=_SHADES[colour][-1], ms=4, gid="piles")
    return centres_x, centres_y, totals[filled]


def _around(grid: Floats) -> Floats:
    """The sum over each cell and its eight neighbours."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(grid, 1), (3, 3))
    return np.asarray(windows.sum(axis=(2, 3)))


def _bins(values: Floats, span: _Span, count: int) -> tuple[NDArray[np.intp], _Span]:
    """The bin of each value, and the outer edges. The ends of `span` are bins' centres."""
    low, high = span
    if high - low <= 1e-12 * abs(high):
        margin = 0.05 * abs(high) or 0.05
        low, high = low - margin, high + margin
    width = (high - low) / (count - 1)
    places = values - (low - width / 2)
    bins = np.multiply(places, 1 / width, out=places).astype(np.intp)
    return bins, (low - width / 2, high + width / 2)
