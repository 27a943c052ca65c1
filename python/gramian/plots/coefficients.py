"""The coefficients, with their confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gramian.arguments import flag, names_from
from gramian.arrays import Floats
from gramian.drawing.canvas import BLUE, GREY, Sheet, leave_blank, new_figure
from gramian.drawing.lettering import inches_for, literal, shortened
from gramian.inference import standardization
from gramian.layout.numbers import fixed_digits
from gramian.model.results import Results, results_of
from gramian.text import choices

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from gramian.fit import Fit

# More than this many go into further columns on the same scale, so as to fit on a page.
_ROWS_IN_A_COLUMN = 50
_MOST_COLUMNS = 4


def plot_coefficients(
    fit: Fit,
    level: float = 0.95,
    *,
    terms: str | Sequence[str] | None = None,
    intercept: bool = False,
    standardized: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Draw each estimate with its confidence interval, which follows the fit's `vcov`.

    Args:
        fit: From `lm` or `lm_fit`.
        level: The confidence level, between 0 and 1.
        terms: What to draw, in this order: coefficients' names, or terms such as a whole factor.
        intercept: Whether to draw it too, when `terms` is not given. It often dwarfs the rest.
        standardized: Whether to draw the slopes as the function `standardized` scales them, so that
            they can be compared. Each interval is scaled with its slope.
        ax: matplotlib Axes to draw them all on, in place of a new figure.

    Returns:
        A matplotlib Figure, as from `plot`.
    """
    results = results_of(fit, "gm.plot_coefficients")
    chosen = chosen_columns(results, terms, intercept=flag("intercept", intercept))
    standardized = flag("standardized", standardized)
    values = np.column_stack([fit.coef, fit.confint(level)]).astype(np.float64)
    if standardized:
        first = int(results.specification.intercept)
        chosen = [column for column in chosen if column >= first]
        slopes = standardization.standardized(fit).to_numpy()
        with np.errstate(all="ignore"):
            values[first:] *= (slopes / values[first:, 0])[:, np.newaxis]
        values[first:, 0] = slopes
    values = values[chosen]
    is_aliased = np.isin(chosen, results.core.aliased())
    captions = list(map(_caption, values, is_aliased.tolist(), strict=True))
    names = [shortened(results.names[column]) for column in chosen]

    most_columns = _MOST_COLUMNS if ax is None else 1
    columns = min(math.ceil(len(names) / _ROWS_IN_A_COLUMN), most_columns) or 1
    rows = math.ceil(len(names) / columns) or 1
    if ax is None:
        margins = 0.2 + inches_for(names) + inches_for(captions)
        width = columns * (margins + (5 if columns == 1 else 2.6))
        height = 1.6 + min(0.3 * rows, 2 + 0.16 * rows)
        sheet = Sheet(new_figure(width, height, results.specification.text))
        (panels,) = sheet.figure.subplots(
            1, columns, sharex=True, gridspec_kw={"wspace": 0.06}, squeeze=False
        )
    else:
        sheet, panels = Sheet.around(ax), [ax]
    if not names:
        leave_blank(panels[0], "There are no coefficients to draw.")
        return sheet.figure
    quantity = "Standardized slope" if standardized else "Estimate"
    for start, axes in zip(range(0, len(names), rows), panels, strict=True):
        part = slice(start, start + rows)
        _draw_column(axes, names[part], values[part], captions[part])
        axes.set(ylim=(rows - 0.5, -0.5), xlabel=f"{quantity}, {100 * level:g}% interval")
    sheet.add_footnote(
        [
            f"Standard errors are {results.covariance_description}.",
            "A dot is filled if its interval excludes 0.",
        ]
    )
    return sheet.figure


def chosen_columns(
    fit: Results, terms: str | Sequence[str] | None, *, intercept: bool
) -> list[int]:
    """From the argument `terms`."""
    if terms is None:
        hidden = fit.specification.intercept and not intercept and len(fit.names) > 1
        return list(range(int(hidden), len(fit.names)))
    known: dict[str, list[int]] = {}
    for column, (term, _) in enumerate(fit.core.columns()):
        if term >= 0:
            known.setdefault(fit.specification.term_labels[term], []).append(column)
    known = {name: [column] for column, name in enumerate(fit.names)} | known
    chosen = []
    for name in names_from("terms", terms):
        if name not in known:
            hint = choices(name, known, "terms and coefficients")
            raise ValueError(f"The fit has no term or coefficient {name!r}.{hint}")
        chosen += known[name]
    return list(dict.fromkeys(chosen))


def _caption(values: Floats, is_aliased: bool) -> str:
    """On a scale that others set, a small coefficient cannot be read from its dot."""
    if is_aliased:
        return "aliased"
    estimate, lower, _ = values
    text = fixed_digits(estimate, 3).replace("-", "\N{MINUS SIGN}")
    return f"{text}, no interval" if np.isnan(lower) else text


def _draw_column(axes: Axes, names: list[str], values: Floats, captions: list[str]) -> None:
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
    beside = axes.get_yaxis_transform()
    for place, text in enumerate(captions):
        axes.text(1.015, place, text, transform=beside, va="center", fontsize="small", color=GREY)
