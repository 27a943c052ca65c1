"""Estimates of expressions in the coefficients."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from gramian.arguments import confidence_level
from gramian.data import outputs
from gramian.inference.equations import CONSTANT, Form, listed_texts, read_tangents
from gramian.model.results import results_of
from gramian.questions.estimates import Combinations, estimates_of, estimates_table, values_of

if TYPE_CHECKING:
    import pandas as pd

    from gramian.fit import Fit


def contrast(fit: Fit, *expressions: str | Iterable[str], level: float = 0.95) -> pd.DataFrame:
    """Estimate expressions in the coefficients. A nonlinear one takes the delta method.

    Args:
        fit: From `lm`, `lm_fit` or `load`.
        *expressions: Such as `"x + gb:x"`, `"-x / (2 * I(x^2))"` or `"exp(gb) - 1"`, or lists of
            them. They may use `+ - * / ^` and a formula's functions of one number, and are never
            run as code.
        level: The confidence level, between 0 and 1.

    Returns:
        The columns of `Fit.tidy`, with each expression as its `term`. One that is not estimable is
        NaN. The table prints its `.notes`.

    Raises:
        FormulaError: An expression cannot be read, or names no coefficient of the fit.
    """
    results, level = results_of(fit, "gm.contrast"), confidence_level(level)
    texts = listed_texts(expressions, 'expressions as text, such as "x1 + x2" or "x1 / x2"')
    # Where a combination is estimable, any value of an aliased coefficient will do.
    coefficients = np.nan_to_num(results.core.coefficients()).tolist()
    tangents = [each for text in texts for each in read_tangents(text, results.names, coefficients)]

    def combined(forms: list[Form]) -> Combinations:
        rows = np.zeros((len(forms), len(coefficients) + 1))
        for row, form in zip(rows, forms, strict=True):
            row[list(form)] = [float(multiple) for multiple in form.values()]
        return Combinations(rows[:, :CONSTANT], rows[:, CONSTANT])

    estimates = estimates_of(results, combined([tangent.form for tangent in tangents]))
    for place, tangent in enumerate(tangents):
        arguments = values_of(results, combined(tangent.arguments)) if tangent.arguments else ()
        if not (tangent.is_defined and np.isfinite(arguments).all()):
            estimates.values[place] = estimates.errors[place] = np.nan
    is_nonlinear = any(tangent.arguments for tangent in tangents)
    notes = ["The errors of nonlinear expressions are the delta method's."] * is_nonlinear
    keys = [("term", outputs.text([tangent.text for tangent in tangents]))]
    return estimates_table(results, keys, estimates, level, notes)
