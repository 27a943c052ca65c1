"""From a specification and its rows to a fit."""

from collections.abc import Sequence

from gramian import _core
from gramian.data.rows import Rows
from gramian.errors import DataError, warn
from gramian.model import covariance
from gramian.model.blueprint import Blueprint, TermPlan
from gramian.model.covariance import Request
from gramian.model.fitted import Fitted
from gramian.model.notes import covariance_warnings, fit_warnings
from gramian.model.options import Options
from gramian.model.specification import Data, Specification


def fit_each(design: _core.Design, rows: Rows, options: Options) -> list[_core.Fit]:
    """One fit for each of the design's responses."""
    return rows.run(lambda source: _core.fit_each(source, design, *options))


def fit_auxiliary(blueprint: Blueprint, rows: Rows, threads: int) -> list[_core.Fit]:
    """A regression that serves a test: default settings, and no warnings."""
    options = Options(_core.Method.auto, _core.Missing.drop, threads)
    return fit_each(blueprint.design(), rows, options)


def refit(fit: Fitted, terms: Sequence[TermPlan], intercept: bool) -> _core.Fit:
    """The fit's response, less its offsets, on other terms of the same inputs and rows."""
    fit.read_rows([])  # This raises if they have changed.
    blueprint = fit.specification.blueprint()._replace(terms=terms, intercept=intercept)
    return fit_auxiliary(blueprint, fit.data.rows, fit.threads)[0]


def solve_terms(fit: Fitted, terms: Sequence[TermPlan], *, intercept: bool = False) -> _core.Fit:
    """Some of the fit's terms, in any order and coding, from its summary if that will do.

    `intercept` adds one to a fit that has none.
    """
    try:
        return fit.core.for_terms(terms, fit.threads, add_intercept=intercept)
    except DataError:
        # Sums that gave the whole model ten digits may not give them to other codings of it.
        if fit.has_rows:
            return refit(fit, terms, intercept or fit.specification.intercept)
    return fit.core.for_terms(terms, fit.threads, add_intercept=intercept, as_it_is=True)


def fit_model(
    specification: Specification, data: Data, request: Request | None, options: Options
) -> Fitted:
    (core,) = fit_each(specification.design(), data.rows, options)
    return finished(Fitted(specification, core, data, options.threads), request)


def finished(fitted: Fitted, request: Request | None) -> Fitted:
    """With its warnings given, and the covariance that was asked for."""
    for message in fit_warnings(fitted):
        warn(message)
    return fitted if request is None else with_covariance(fitted, request)


def with_covariance(fitted: Fitted, request: Request | None) -> Fitted:
    if request is None:
        return fitted.with_covariance(None)
    robust = covariance.compute(request, fitted.core, fitted.data.rows.source, fitted.threads)
    result = fitted.with_covariance(robust)
    for message in covariance_warnings(result):
        warn(message)
    return result
