"""Several models in one table, as journals print them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from gramian.arguments import as_real, names_from, significant_digits
from gramian.layout import latex
from gramian.layout.document import Document, Grid, Ruled
from gramian.layout.numbers import fixed_digits
from gramian.model.results import results_of
from gramian.model.specification import INTERCEPT

if TYPE_CHECKING:
    from gramian.fit import Fit


class _Number(NamedTuple):
    text: str
    stars: str = ""


_Cell = str | _Number
_Row = tuple[str, Sequence[_Cell]]


@dataclass(frozen=True, repr=False)
class ModelTable(Document):
    """What `table` gives. It prints as text, and shows as HTML in a notebook."""

    _latex: str

    def to_latex(self) -> str:
        """The table as a LaTeX `tabular` environment, which needs no package."""
        return self._latex


def table(
    *fits: Fit,
    names: Sequence[str] | None = None,
    digits: int = 4,
    stars: Sequence[float] = (0.05, 0.01, 0.001),
) -> ModelTable:
    """Set models side by side: estimates, their standard errors and stars, and fit statistics.

    Args:
        *fits: One for each column.
        names: The columns' headings; by default (1), (2), ...
        digits: Significant digits, from 1 to 17.
        stars: A p-value gets a star for each of these that it is below. `()` gives none.

    Returns:
        A table that prints as text, shows as HTML in a notebook, and has `.to_latex()`.
    """
    if not fits:
        raise TypeError("gm.table needs at least one fit.")
    responses = [results_of(fit, "gm.table").specification.response for fit in fits]
    if names is None:
        names = [f"({number + 1})" for number in range(len(fits))]
    names = names_from("names", names)
    if len(names) != len(fits):
        raise ValueError(f"names must have one name for each fit: {len(fits)}, not {len(names)}.")
    digits = significant_digits(digits)
    if not isinstance(stars, Sequence) or not all(0 < as_real(limit) < 1 for limit in stars):
        raise ValueError(f"stars must be p-values, such as (0.1, 0.05, 0.01), not {stars!r}.")

    top: list[_Row] = [("", names), ("Response", responses)]
    bands = [top, _coefficients(fits, digits, stars), _statistics(fits, digits)]
    bands = [band for band in bands if band]
    notes = _notes(fits, names, stars)
    return ModelTable([[Ruled([_grid(bands)]), *notes]], _tabular(bands, notes))


def _coefficients(fits: Sequence[Fit], digits: int, stars: Sequence[float]) -> list[_Row]:
    columns: list[dict[str, tuple[_Cell, _Cell]]] = []
    for fit in fits:
        column: dict[str, tuple[_Cell, _Cell]] = {}
        for name, coef, se, p in zip(fit._results.names, fit.coef, fit.se, fit.p, strict=True):
            marks = "*" * sum(p < limit for limit in stars)
            cells = (
                _Number(fixed_digits(coef, digits), marks),
                _Number(f"({fixed_digits(se, digits)})"),
            )
            column[name] = ("aliased", "") if math.isnan(coef) else cells
        columns.append(column)
    rows: list[_Row] = []
    every = dict.fromkeys(name for column in columns for name in column)
    for name in sorted(every, key=lambda name: name != INTERCEPT):
        estimates, errors = zip(*(column.get(name, ("", "")) for column in columns), strict=True)
        rows += [(name, estimates), ("", errors)] if any(errors) else [(name, estimates)]
    return rows


def _statistics(fits: Sequence[Fit], digits: int) -> list[_Row]:
    def row(label: str, cell: Callable[[Fit], _Cell]) -> _Row:
        return label, [cell(fit) for fit in fits]

    def number(value: float) -> _Number:
        return _Number(fixed_digits(value, digits))

    def criterion(value: float) -> _Number:
        # Only differences between these matter, so their size must not cost them decimals.
        return _Number(f"{value:.1f}") if math.isfinite(value) else number(value)

    rows = [
        row("Standard errors", lambda fit: fit._results.covariance_kind),
        row("Weights", lambda fit: fit._results.specification.weighting.precision or ""),
        row("Frequencies", lambda fit: fit._results.specification.weighting.frequency or ""),
        row("Fixed effects", lambda fit: ", ".join(_effects(fit))),
        row("Observations", lambda fit: _Number(f"{fit.nobs:,}")),
        row("R-squared", lambda fit: number(fit.r2)),
        row("Adj. R-squared", lambda fit: number(fit.adj_r2)),
        row("Within R-squared", lambda fit: number(fit.within_r2) if _effects(fit) else ""),
        row("Residual SE", lambda fit: number(fit.sigma)),
        row("F", lambda fit: number(fit.f_statistic) if fit._results.f_df else ""),
        row("AIC", lambda fit: criterion(fit.aic)),
        row("BIC", lambda fit: criterion(fit.bic)),
    ]
    return [(label, cells) for label, cells in rows if any(cells)]


def _effects(fit: Fit) -> Sequence[str]:
    return fit._results.specification.absorbed


def _notes(fits: Sequence[Fit], names: Sequence[str], stars: Sequence[float]) -> list[str]:
    notes = ["Standard errors are in parentheses."]
    limits = enumerate(sorted(stars, reverse=True), start=1)
    notes += ["; ".join(f"{'*' * count} p < {limit:g}" for count, limit in limits)] if stars else []

    # Each remark is made once, for all the columns that it is true of.
    remarks: dict[str, list[str]] = {}
    for name, fit in zip(names, fits, strict=True):
        own = []
        if fit._results.robust and fit._results.robust.allows_correlation:
            own.append(fit._results.covariance_description)
        if not fit._results.has_constant:
            own.append("no intercept, so R-squared is uncentred")
        if fit._results.statistics.perfect_fit or fit.df_resid == 0:
            own.append("a perfect fit, so the tests mean nothing")
        for remark in own:
            remarks.setdefault(remark, []).append(name)
    notes += [f"{', '.join(columns)}: {remark}." for remark, columns in remarks.items()]
    if len({(fit.nobs, fit._results.specification.response) for fit in fits}) > 1:
        notes.append("Rows or responses differ: do not compare AIC or BIC.")
    return notes


def _grid(bands: Sequence[Sequence[_Row]]) -> Grid:
    labels, cells = zip(*(row for band in bands for row in band), strict=True)
    columns = [_on_decimal_points(column) for column in zip(*cells, strict=True)]
    header, *rows = zip(labels, *columns, strict=True)
    starts = [sum(map(len, bands[:band])) - 1 for band in range(1, len(bands))]
    return Grid(header, rows, centred=range(1, len(header)), rules_above=starts)


def _on_decimal_points(column: Sequence[_Cell]) -> list[str]:
    """The numbers are padded to one width, so that they stay in line when they are centred."""
    parts = {}
    for cell in column:
        if isinstance(cell, _Number):
            whole = cell.text.split(".")[0].rstrip(")")
            parts[cell] = whole, cell.text[len(whole) :] + cell.stars
    before, after = (max(map(len, side)) for side in zip(*parts.values(), strict=True))
    texts = (
        cell
        if isinstance(cell, str)
        else parts[cell][0].rjust(before) + parts[cell][1].ljust(after)
        for cell in column
    )
    return [f" {text} " for text in texts]


def _tabular(bands: Sequence[Sequence[_Row]], notes: Sequence[str]) -> str:
    models = len(bands[0][0][1])
    lines = [rf"\begin{{tabular}}{{l{'c' * models}}}", r"\hline"]
    for band in bands:
        for label, cells in band:
            sources = (
                latex.escaped(cell) if isinstance(cell, str) else latex.number(*cell)
                for cell in (label, *cells)
            )
            lines.append(" & ".join(sources) + r" \\")
        lines.append(r"\hline")
    for note in notes:
        lines.append(
            rf"\multicolumn{{{models + 1}}}{{l}}{{\footnotesize {latex.escaped(note)}}} \\"
        )
    return "\n".join([*lines, r"\end{tabular}", ""])
