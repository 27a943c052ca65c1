"""The two ways to fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gramian.fit import Fit
from gramian.model.array_specification import specify_arrays
from gramian.model.covariance import Vcov, check_vcov
from gramian.model.fitting import fit_model
from gramian.model.formula_specification import specify_formula
from gramian.model.options import MethodName, MissingName, Options
from gramian.model.weights import Extras

if TYPE_CHECKING:
    pass


def lm(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    freq_weights: Any = None,
    vcov: Vcov = "classical",
    missing: MissingName = "drop",
    method: MethodName = "auto",
    threads: int | None = None,
) -> Fit:
    """Fit a linear model given by one of R's formulas.

    Args:
        formula: Such as `"log(price) ~ area + district * garden"`. It never runs Python.
        data: A pandas, polars or Arrow table, or a dict of arrays. It is read in place, and only
            in the model's columns.
        weights: Precision weights, as in R: a column's name or a vector. Weight 0 deletes the row.
        freq_weights: How many times each row was observed: a column's name or a vector.
        vcov: `"classical"`, `"HC0"` to `"HC3"`, a `Cluster` or a `NeweyWest`. Standard errors,
            tests and intervals all follow it.
        missing: `"drop"` leaves incomplete rows out, with a note; `"raise"` refuses them.
        method: `"auto"` gives 10 correct digits, or as many as the input allows. It takes
            `"cholesky"` (float64 normal equations) where that is enough, and otherwise `"precise"`
            (double-double ones). Asked for by name, `"cholesky"` raises where it is not enough.
            `"qr"` is Householder QR, with LAPACK's accuracy.
        threads: By default GRAMIAN_NUM_THREADS, or OMP_NUM_THREADS, or every CPU available. The
            result is the same, to the bit, on any number.

    Raises:
        FormulaError: The formula cannot be read, or does not suit the table.
        DataError: The data cannot be used. The message names the column and the row, from 0.
    """
    options = Options.of(method, missing, threads)
    check_vcov(vcov)
    extras = Extras(weights, freq_weights, vcov)
    return Fit(fit_model(*specify_formula(formula, data, extras), options))


def lm_fit(
    X: Any,
    y: Any,
    *,
    intercept: bool = True,
    names: Sequence[str] | None = None,
    weights: Any = None,
    freq_weights: Any = None,
    vcov: Vcov = "classical",
    missing: MissingName = "drop",
    method: MethodName = "auto",
    threads: int | None = None,
) -> Fit:
    """Fit `y` on the columns of `X`. The other arguments are those of `lm`.

    Args:
        X: An array of any layout and real type, or a table of numbers. It is read in place. NaN,
            null and masked cells are missing. A column that is named as weights, as clusters or as
            `y` is not a predictor.
        y: One value for each row, or the name of a column of `X`.
        intercept: Whether to add one. `X` needs no column of ones.
        names: For the columns of `X`; by default a table's own, or else `x1`, `x2`, ...
    """
    options = Options.of(method, missing, threads)
    check_vcov(vcov)
    extras = Extras(weights, freq_weights, vcov)
    return Fit(fit_model(*specify_arrays(X, y, intercept, names, extras), options))
