"""The fit of some of a fit's terms."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from gramian.arguments import names_from
from gramian.errors import warn
from gramian.model.fitted import Fitted
from gramian.model.fitting import solve_terms, with_covariance
from gramian.model.linear_model import LinearModel
from gramian.model.subject import without_effects
from gramian.text import did_you_mean

Model = TypeVar("Model", bound=LinearModel)


def submodel(fit: Model, terms: Iterable[str]) -> Model:
    """The fit of just some of a fit's terms. Only a robust covariance reads the rows again.

    Args:
        fit: From `lm` or `lm_fit`, without fixed effects.
        terms: The terms to keep, such as those in a row of `best_subsets`.

    Returns:
        A `Fit` with the same rows, intercept, offsets, weights and kind of covariance.
    """
    fitted = without_effects(fit, "gm.submodel")
    return fit_of_terms(fit, positions_of(fitted, "terms", terms))


def positions_of(fit: Fitted, argument: str, labels: Iterable[str]) -> list[int]:
    """Of these terms among the fit's, ascending."""
    positions = {label: term for term, label in enumerate(fit.specification.term_labels)}
    wanted = names_from(argument, labels)
    for label in wanted:
        if label not in positions:
            hint = did_you_mean(label, positions, repr)
            raise ValueError(f"The fit has no term {label!r}.{hint}")
    return sorted({positions[label] for label in wanted})


def fit_of_terms(fit: Model, terms: Sequence[int]) -> Model:
    whole = fit._fitted
    if len(terms) == len(whole.specification.term_labels):
        return fit
    part = classical_fit(whole, terms)
    if whole.robust is None:
        return type(fit)(part)
    request = whole.robust.request
    if request is None:
        warn(
            f"The standard errors were {whole.robust.description}, but the fit no longer has what "
            "that takes. Those of the smaller model are classical."
        )
    return type(fit)(with_covariance(part, request))


def classical_fit(whole: Fitted, terms: Sequence[int]) -> Fitted:
    specification = whole.specification.keeping(terms)
    core = solve_terms(whole, specification.blueprint().terms)
    return whole.with_model(specification, core)
