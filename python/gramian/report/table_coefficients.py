"""The rows of a table's estimates."""

import math
from collections.abc import Mapping, Sequence

from gramian.layout.bands import Cell, Row
from gramian.model.specification import INTERCEPT
from gramian.report.table_labels import Name, require_known
from gramian.report.table_models import Estimate, Model
from gramian.report.table_style import Style


def chosen_names(every: Sequence[Name], keep: list[str] | None, drop: list[str]) -> list[Name]:
    """In the order of `keep`, or else of first appearance, with the intercept first."""
    known: dict[str, list[Name]] = {}
    for name in every:
        for key in dict.fromkeys((name.term, name.text)):
            known.setdefault(key, []).append(name)
    for argument, given in (("keep", keep or []), ("drop", drop)):
        require_known(argument, given, known, "coefficient or term of these models")
    if keep is None:
        kept = sorted(every, key=lambda name: name.text != INTERCEPT)
    else:
        kept = [name for key in keep for name in known[key]]
    dropped = {name.text for key in drop for name in known[key]}
    return [name for name in kept if name.text not in dropped]


def coefficient_rows(
    models: Sequence[Model], names: Sequence[Name], labels: Mapping[str, str], style: Style
) -> list[Row]:
    """Coefficients of different models that have one label share a row."""
    # The first model that has a name decides how it splits into variables.
    firsts: dict[str, Name] = {}
    for name in names:
        firsts.setdefault(name.text, name)
    by_label: dict[str, list[str]] = {}
    for text, name in firsts.items():
        by_label.setdefault(name.labelled(labels), []).append(text)

    def cells(model: Model, label: str) -> tuple[Cell, Cell]:
        own = [text for text in by_label[label] if text in model.estimates]
        if len(own) > 1:
            raise ValueError(
                f"labels gives {own[0]!r} and {own[1]!r} the one name {label!r}, but a model has "
                "both."
            )
        return _cells(model.estimates[own[0]], style) if own else ("", "")

    rows: list[Row] = []
    for label in by_label:
        estimates, errors = zip(*(cells(model, label) for model in models), strict=True)
        rows += [(label, estimates), ("", errors)] if any(errors) else [(label, estimates)]
    return rows


def _cells(estimate: Estimate, style: Style) -> tuple[Cell, Cell]:
    coef, se, p = estimate
    return ("aliased", "") if math.isnan(coef) else (style.estimate(coef, p), style.error(se))
