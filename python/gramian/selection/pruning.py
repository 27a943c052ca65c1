"""Dropping the terms that the others nearly determine."""

from collections.abc import Iterable

import numpy as np

from gramian import _core
from gramian.arguments import as_real
from gramian.arrays import Floats
from gramian.inference.collinearity import log_inflation
from gramian.model.fitted import Fitted
from gramian.model.subject import without_effects
from gramian.progress import progress
from gramian.selection.result import Selection, Trail
from gramian.selection.space import Space
from gramian.selection.submodels import Model, classical_fit, fit_of_terms, positions_of
from gramian.text import listing

# Factors that agree to this share are tied, as those of two predictors always are.
_TIE = 1e-9


def prune_vif(fit: Model, threshold: float = 5, *, keep: Iterable[str] = ()) -> Selection[Model]:
    """Drop the term of largest variance inflation factor, until none is above `threshold`.

    A term of several columns is judged by `vif ** (1 / df)`, which is on the scale of the others.
    An aliased term's factor is infinite. Of tied terms the last goes. The margins of an interaction
    that is still there stay. The search does not read the rows.

    Args:
        fit: From `lm` or `lm_fit`, without fixed effects.
        threshold: The largest factor to allow, 1 or more.
        keep: Terms that stay whatever their factor.

    Returns:
        The pruned model as `.fit`, and the steps to it as `.path`. Pruning ignores the response, so
        the path shows what each step cost in R-squared.
    """
    fitted = without_effects(fit, "gm.prune_vif")
    if not as_real(threshold) >= 1:
        raise ValueError(f"threshold must be at least 1, the least VIF, not {threshold!r}.")
    space = Space(fitted)
    kept = set(positions_of(fitted, "keep", keep))
    model = list(range(len(space.labels)))
    state = _core.Submodel(space.scope, model)
    trail, dropped = Trail([state.outcome()]), []
    factors, limit = _comparable_factors(fitted), threshold * (1 + _TIE)
    with progress("Pruning", "terms") as report:
        while True:
            may_leave = np.isin(model, list(set(space.may_leave(set(model))) - kept))
            candidates = np.where(may_leave, factors, 0)
            if np.isinf(factors).any() and not np.isinf(candidates).any():
                # An aliased term has to stay, so what it depends on is redundant in its place.
                ranks = np.array([rank for rank, _ in state.neighbours(model)])
                candidates[may_leave & (ranks == state.outcome()[0])] = np.inf
            if (worst := candidates.max(initial=0)) <= limit:
                break
            place = np.flatnonzero(candidates >= worst * (1 - _TIE))[-1]
            state.toggle(term := model.pop(place))
            trail.add("drop", term, state.outcome())
            dropped.append(worst)
            # An aliased term has no part in the others' factors.
            if np.isinf(factors[place]):
                factors = np.delete(factors, place)
            else:
                factors = _comparable_factors(classical_fit(fitted, model))
            report(len(dropped))

    notes = []
    if stuck := [space.labels[model[place]] for place in np.flatnonzero(factors > limit)]:
        notes.append(f"Above the threshold, but kept or needed as a margin: {listing(stuck)}.")
    if not fitted.specification.intercept:
        notes.append("There is no intercept, so the variance inflation factors are uncentred.")
    title = f"Pruning of variance inflation factors above {threshold:g}"
    return Selection(fit_of_terms(fit, model), trail.path(space, vif=dropped), notes, title)


def _comparable_factors(fit: Fitted) -> Floats:
    logarithms, df = log_inflation(fit)
    return np.where(np.array(df) > 0, np.exp(logarithms / np.maximum(df, 1)), np.inf)
