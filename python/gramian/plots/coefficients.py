"""The coefficients, with their confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gramian.formula.frame import Floats
from gramian.model.fitted import Fitted
from gramian.model.linear_model import LinearModel
from gramian.plots.canvas import BLUE, GREY, add_footnote, leave_blank, new_figure
from gramian.plots.lettering import literal, shortened
from gramian.report.subject import covariance_description, fitted_of
from gramian.text import did_you_mean, display_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# More than this many go into further columns on the same scale, so as to fit on a page.
_ROWS_IN_A_COLUMN = 50
_MOST_COLUMNS = 4

_INCHES_A_CHARACTER = 0.075


def plot_coefficients(
    fit: LinearModel,
    level: float = 0.95,
    *,
    terms: str | Sequence[str] | None = None,
    intercept: bool = False,
) -> Figure:
    """Each estimate with its confidence interval, which follows the fit's covariance.

    Args:
        level: Of the intervals.
        terms: What to draw, in this order: coefficients' names, or terms such as a whole factor.
        intercept: Whether to draw it too, when `terms` is not given. It often dwarfs the rest.
    """
    fitted = fitted_of(fit, "gm.plot_coefficients")
    chosen = _chosen(fitted, terms, intercept)
    values = np.column_stack([fit.coef, fit.confint(level)])[chosen]
    names = [shortened(fitted.names[column]) for column in chosen]

    columns = min(math.ceil(len(names) / _ROWS_IN_A_COLUMN), _MOST_COLUMNS) or 1
    rows = math.ceil(len(names) / columns) or 1
    margins = 0.8 + _INCHES_A_CHARACTER * max(map(display_width, names), default=0)
    width = columns * (margins + (5 if columns == 1 else 2.6))
    figure = new_figure(width, 1.6 + min(0.3 * rows, 2 + 0.16 * rows), fitted.specification.text)
    panels = figure.subplots(1, columns, sharex=True, squeeze=False)[0]
    if not names:
        leave_blank(panels[0], "There are no coefficients.")
        return figure
    for start, axes in zip(range(0, len(names), rows), panels, strict=True):
        _draw_column(axes, names[start : start + rows], values[start : start + rows])
        axes.set(ylim=(rows - 0.5, -0.5), xlabel=f"Estimate and {100 * level:g}% interval")
    add_footnote(
        figure,
        [
            f"Standard errors are {covariance_description(fitted)}.",
            "A dot is filled if its interval excludes 0.",
        ],
    )
    return figure


def _chosen(fit: Fitted, terms: str | Sequence[str] | None, intercept: bool) -> list[int]:
    if terms is None:
        hidden = fit.specification.intercept and not intercept and len(fit.names) > 1
        return list(range(int(hidden), len(fit.names)))
    known: dict[str, list[int]] = {}
    for column, (term, _) in enumerate(fit.core.columns()):
        if term >= 0:
            known.setdefault(fit.specification.term_labels[term], []).append(column)
    known = {name: [column] for column, name in enumerate(fit.names)} | known
    chosen = []
    for name in [terms] if isinstance(terms, str) else terms:
        if name not in known:
            hint = did_you_mean(str(name), known, repr)
            raise ValueError(f"The fit has no term or coefficient {name!r}.{hint}")
        chosen += known[name]
    return list(dict.fromkeys(chosen))


def _draw_column(axes: Axes, names: list[str], values: Floats) -> None:
    estimates, lower, upper = values.T
    places = np.arange(len(names))
    size = "medium" if len(names) <= 20 else "small"
    axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
    axes.hlines(places, lower, upper, color=BLUE, linewidth=1.5, gid="intervals")
    is_clear = (lower > 0) | (upper < 0)
    for keep, face, name in ((is_clear, BLUE, "filled"), (~is_clear, "white", "hollow")):
        axes.plot(estimates[keep], places[keep], "o", color=BLUE, mfc=face, ms=4.5, gid=name)
    axes.set_yticks(places, names, fontsize=size, **literal(names))
    axes.tick_params("y", length=0)
    axes.grid(axis="y", color=GREY, alpha=0.15)
    axes.set_axisbelow(True)
    axes.locator_params("x", nbins=6)
    axes.ticklabel_format(axis="x", scilimits=(-3, 5))

    # On a scale that others set, a small coefficient cannot be read from its dot.
    beside = axes.get_yaxis_transform()
    for place, (estimate, bound) in enumerate(zip(estimates, lower, strict=True)):
        text = "aliased" if np.isnan(estimate) else f"{estimate:.4g}".replace("-", "\N{MINUS SIGN}")
        if np.isnan(bound) and not np.isnan(estimate):
            text += ", no interval"
        axes.text(1.015, place, text, transform=beside, va="center", fontsize="small", color=GREY)
