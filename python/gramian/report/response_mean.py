"""The mean of a fit's response, over its rows and under its weights."""

import math

from gramian.model.inputs import Role
from gramian.model.related import refit, solve_terms, without_effects
from gramian.model.results import Results


def response_mean(fit: Results) -> float:
    if fit.reference and not math.isnan(fit.reference.response_mean):
        return fit.reference.response_mean
    return float(mean_model(fit).core.coefficients()[0])


def mean_model(fit: Results) -> Results:
    """The fit of an intercept alone to the same rows, whose coefficient is that mean.

    With offsets or fixed effects it reads the rows, since the fit's sums are of what those leave.
    """
    frame = without_effects(fit).without(Role.OFFSET).with_terms([], intercept=True)
    if fit.specification.offsets or fit.specification.absorbed:
        return Results(frame, refit(fit, frame), fit.threads)
    return Results(frame, solve_terms(fit, [], intercept=True), fit.threads)
