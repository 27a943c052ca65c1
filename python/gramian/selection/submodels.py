"""The fit of some of a fit's terms."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from gramian import _core
from gramian.errors import DataError, warn
from gramian.model.blueprint import Blueprint
from gramian.model.fitted import Fitted
from gramian.model.fitting import fit_auxiliary, with_covariance
from gramian.model.linear_model import LinearModel
from gramian.text import did_you_mean

Model = TypeVar("Model", bound=LinearModel)


def submodel(fit: Model, terms: Iterable[str]) -> Model:
    """The fit of just these of `fit`'s terms, such as a row of `best_subsets` names.

    It has the same rows, intercept, offsets, weights and kind of covariance. Only a robust
    covariance reads the rows again.
    """
    fit._fitted.refuse_effects("gm.submodel")
    return fit_of_terms(fit, positions_of(fit._fitted, terms))


def positions_of(fit: Fitted, labels: Iterable[str]) -> list[int]:
    """Ascending."""
    positions = {label: term for term, label in enumerate(fit.specification.term_labels)}
    wanted = [labels] if isinstance(labels, str) else list(labels)
    for label in wanted:
        if label not in positions:
            hint = did_you_mean(str(label), positions, repr)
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
    core = solve(whole, specification.blueprint())
    return Fitted(specification, core, whole._data, whole.threads)


def solve(whole: Fitted, blueprint: Blueprint) -> _core.Fit:
    """Fit terms of `whole`, in any coding."""
    try:
        return whole.core.for_terms(blueprint.terms, whole.threads)
    except DataError:
        # A float64 summary that gave the whole model ten digits may, rarely, not give a part ten.
        if whole.core.solver().method != "cholesky":
            raise
    whole.read_rows([])
    return fit_auxiliary(blueprint, whole.data.rows, whole.threads)[0]
