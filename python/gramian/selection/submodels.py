"""The fit of some of a fit's terms."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from gramian.arguments import names_from
from gramian.errors import warn
from gramian.model.constant import with_true_intercept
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
    without_effects(fit, "gm.submodel")
    return fit_of_terms(fit, positions_of(fit, "terms", terms))


def scope_of(fit: LinearModel, call: str) -> Fitted:
    """The terms that a search chooses among. A constant column is the intercept, and none."""
    return with_true_intercept(without_effects(fit, call))


def _choosable(fit: Fitted) -> list[int]:
    """For each term of the scope, its place among the fit's."""
    constant = fit.core.constant()
    return [term for term in range(len(fit.specification.term_labels)) if term != constant]


def positions_of(fit: LinearModel, argument: str, labels: Iterable[str]) -> list[int]:
    """Of these terms in the fit's scope, ascending."""
    positions = {label: term for term, label in enumerate(fit._fitted.specification.term_labels)}
    wanted = names_from(argument, labels)
    for label in wanted:
        if label not in positions:
            hint = did_you_mean(label, positions, repr)
            raise ValueError(f"The fit has no term {label!r}.{hint}")
    chosen = {positions[label] for label in wanted}
    return [place for place, term in enumerate(_choosable(fit._fitted)) if term in chosen]


def fit_of_terms(fit: Model, terms: Sequence[int]) -> Model:
    """`terms` are positions in the fit's scope."""
    whole = fit._fitted
    choosable, every = _choosable(whole), range(len(whole.specification.term_labels))
    if len(terms) == len(choosable):
        return fit
    dropped = set(choosable).difference([choosable[place] for place in terms])
    part = classical_fit(whole, [term for term in every if term not in dropped])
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
