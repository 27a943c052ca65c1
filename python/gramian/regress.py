"""The two ways to fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gramian.errors import warn
from gramian.fit import Fit
from gramian.fits import Fits
from gramian.model.array_specification import specify_arrays
from gramian.model.covariance import Request, Vcov, check_vcov
from gramian.model.fitting import fit_model
from gramian.model.formula_specification import feed_for, specify_formula
from gramian.model.options import MethodName, MissingName, Options
from gramian.model.response_columns import ResponseColumns
from gramian.model.responses import Responses, fit_responses, read_responses
from gramian.model.specification import Data, Specification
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
) -> Fit | Any:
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

    Returns:
        A `Fit`; or `Fits`, if the left side is `cbind(y1, y2, ...)`.

    Raises:
        FormulaError: The formula cannot be read, or does not suit the table.
        DataError: The data cannot be used. The message names the column and the row, from 0.
    """
    options = Options.of(method, missing, threads)
    check_vcov(vcov)
    extras = Extras(weights, freq_weights, vcov)
    specification, rows, request = specify_formula(formula, data, extras)
    listed = specification.terms.responses
    if not listed or rows.table is None:
        return Fit(fit_model(specification, rows, request, options))
    responses = Responses([y.label for y in listed], [feed_for(y, rows.table) for y in listed])
    return _fit_many(specification, rows, request, options, responses)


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
) -> Fit | Any:
    """Fit `y` on the columns of `X`. The other arguments are those of `lm`.

    Args:
        X: An array of any layout and real type, or a table of numbers. It is read in place. NaN,
            null and masked cells are missing. A column that is named as weights, as clusters or as
            `y` is not a predictor.
        y: One value for each row, or the name of a column of `X`. A matrix or a table of several
            responses gives `Fits`.
        intercept: Whether to add one. `X` needs no column of ones.
        names: For the columns of `X`; by default a table's own, or else `x1`, `x2`, ...
    """
    options = Options.of(method, missing, threads)
    check_vcov(vcov)
    extras = Extras(weights, freq_weights, vcov)
    responses = read_responses(y)
    if responses is None:
        return Fit(fit_model(*specify_arrays(X, y, intercept, names, extras), options))
    return _fit_many(
        *specify_arrays(X, responses.stand_in, intercept, names, extras), options, responses
    )


def _fit_many(
    specification: Specification,
    data: Data,
    request: Request | None,
    options: Options,
    responses: Responses,
) -> Fits:
    fits, passes = fit_responses(specification, data, request, options, responses)
    columns = ResponseColumns(responses.labels, fits, passes)
    for message in columns.warnings:
        warn(message)
    return Fits(columns)
