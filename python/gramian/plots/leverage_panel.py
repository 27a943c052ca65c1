"""Standardised residuals against leverage, or against the factors where it is constant."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from gramian.arrays import Floats
from gramian.drawing.canvas import GREY
from gramian.drawing.cloud import draw_cloud
from gramian.drawing.lettering import literal, shortened
from gramian.drawing.row_labels import label_rows
from gramian.formula.variables import FactorVariable
from gramian.model.formula_specification import FormulaSpecification
from gramian.model.results import Results
from gramian.plots.residuals import Residuals, largest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The contours, and the relative spread that counts as constant leverage, are R's.
_COOK_LEVELS = {0.5: (0, (5, 3)), 1.0: (0, (1.5, 1.5))}
_CONSTANT = 1e-10

_MOST_LEVEL_NAMES = 12
_CHARACTERS_ACROSS = 44


def draw_leverage(axes: Axes, rows: Residuals, labelled: int, fit: Results) -> None:
    is_constant = np.ptp(rows.leverage) <= _CONSTANT * rows.leverage.max()
    factors = _factors(fit) if is_constant else []
    if factors:
        x = _place_by_level(axes, rows, factors, fit)
        draw_cloud(axes, x, rows.standardized, rows.counts, axes.get_xlim())
    else:
        x = rows.leverage
        right = (2 if is_constant else 1.05) * x.max() or 1
        # Left of 0, so that the axis line hides no rows.
        draw_cloud(axes, x, rows.standardized, rows.counts, (-0.02 * right, right))
        _draw_cook_contours(axes, fit.parameters)
    axes.axhline(0, color=GREY, linestyle=":", linewidth=1)
    # A model with no coefficients has no Cook's distances.
    extreme = largest(rows.cooks_d if fit.parameters else np.abs(rows.standardized), labelled)
    label_rows(axes, x[extreme], rows.standardized[extreme], rows.names(extreme))


def _draw_cook_contours(axes: Axes, rank: int) -> None:
    """D = r^2 h / (rank (1 - h)). Only those in view are drawn, and named in the legend."""
    from matplotlib.lines import Line2D

    low, high = axes.get_ylim()
    reach, right = max(-low, high), min(axes.get_xlim()[1], 1)
    keys: list[Line2D] = []
    for level, dashes in _COOK_LEVELS.items():
        if rank and level * rank * (1 - right) < reach**2 * right:
            leverage = np.geomspace(level * rank / (4 * reach**2 + level * rank), right, 200)
            upper = np.sqrt(level * rank * (1 - leverage) / leverage)
            x, y = np.r_[leverage, np.nan, leverage], np.r_[upper, np.nan, -upper]
            label = f"{level:g}" if keys else f"Cook's distance {level:g}"
            keys.append(Line2D(x, y, color=GREY, ls=dashes, lw=1, label=label, gid="contour"))
            axes.add_artist(keys[-1])
    if keys:
        # The legend has a strip of its own, where it covers no row.
        axes.set_ylim(low - 0.09 * (high - low), high)
        axes.legend(
            handles=keys, loc="lower left", ncols=2, fontsize=8, edgecolor="none", borderaxespad=0.3
        )


def _factors(fit: Results) -> list[FactorVariable]:
    specification = fit.specification
    if not isinstance(specification, FormulaSpecification):
        return []
    variables = (specification.variables[v.label] for v in specification.terms.predictors)
    return [variable for variable in variables if isinstance(variable, FactorVariable)]


def _place_by_level(
    axes: Axes, rows: Residuals, factors: list[FactorVariable], fit: Results
) -> Floats:
    """Each level of the first factor has a unit of the axis, which the other factors divide."""
    table = fit.frame.rows.table
    assert table is not None
    x, share = np.zeros(len(rows)), 1.0
    for factor in factors:
        codes = factor.codes(table)[rows.positions]
        is_present = np.bincount(codes) > 0
        if factor is factors[0]:
            _name_levels(axes, [factor.levels[level] for level in np.flatnonzero(is_present)])
        else:
            share /= is_present.sum()
        x += (np.cumsum(is_present) - 1)[codes] * share
    axes.set_title("Residuals vs Factor Levels")
    names = shortened(", then ".join(factor.label for factor in factors), 26)
    axes.set_xlabel(f"{names} (leverage is constant)", **literal([names]))
    return x + (share - 1) / 2


def _name_levels(axes: Axes, levels: list[str]) -> None:
    places = range(0, len(levels), math.ceil(len(levels) / _MOST_LEVEL_NAMES))
    names = [shortened(levels[place], 16) for place in places]
    axes.set_xticks(places, names, **literal(names))
    if len(names) * (max(map(len, names)) + 1) > _CHARACTERS_ACROSS:
        axes.tick_params("x", labelrotation=90, labelsize="small")
    axes.set_xlim(-0.5, len(levels) - 0.5)
