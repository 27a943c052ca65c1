"""Dropping the terms that the others nearly determine."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from gramian import _core
from gramian.arguments import as_real
from gramian.arrays import Floats
from gramian.inference.inflation import Inflation
from gramian.model.results import Results
from gramian.progress import progress
from gramian.selection.result import Selection, Trail
from gramian.selection.space import Space
from gramian.selection.submodels import classical_fit, fit_of_terms, positions_of, scope_of
from gramian.text import listing

if TYPE_CHECKING:
    from gramian.fit import Fit

# Factors that agree to this share are tied, as those of two predictors always are.
_TIE = 1e-9


def prune_vif[Model: Fit](
    fit: Model, threshold: float = 5, *, keep: Iterable[str] = ()
) -> Selection[Model]:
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
    results = scope_of(fit, "gm.prune_vif")
    if not as_real(threshold) >= 1:
        raise ValueError(f"threshold must be at least 1, the least VIF, not {threshold!r}.")
    space = Space(results)
    kept = set(positions_of(fit, "keep", keep))
    model = list(range(len(space.labels)))
    state = _core.Submodel(space.scope, model)
    trail, dropped = Trail([state.outcome()]), []
    remaining, limit = _Factors(results, space), threshold * (1 + _TIE)
    with progress("Pruning", "terms") as report:
        while True:
            factors = remaining.comparable
            free = set(space.may_leave(set(model))) - kept
            may_leave = np.array([term in free for term in model], np.bool_)
            candidates = np.where(may_leave, factors, 0)
            if candidates.max(initial=0) < factors.max(initial=0) == np.inf:
                # An aliased term has to stay, so what it depends on is redundant in its place.
                ranks = np.array([rank for rank, _ in state.neighbours(model)])
                candidates[may_leave & (ranks == state.outcome()[0])] = np.inf
            if (worst := candidates.max(initial=0)) <= limit:
                break
            place = int((candidates >= worst * (1 - _TIE)).nonzero()[0][-1])
            state.toggle(term := model.pop(place))
            trail.add("drop", term, state.outcome())
            dropped.append(worst)
            remaining.drop(place, model)
            report(len(dropped))

    notes = []
    if stuck := [space.labels[model[place]] for place in np.flatnonzero(factors > limit)]:
        notes.append(f"Above the threshold, but kept or needed as a margin: {listing(stuck)}.")
    if not results.has_constant:
        notes.append("There is no intercept, so the variance inflation factors are uncentred.")
    title = f"Pruning of variance inflation factors above {threshold:g}"
    return Selection(fit_of_terms(fit, model), trail.path(space, vif=dropped), notes, title)


class _Factors:
    """Those of the terms that are left. `comparable` has them on the scale of one column."""

    comparable: Floats
    _keeps_columns: bool

    def __init__(self, whole: Results, space: Space) -> None:
        self._whole = whole
        self._keeps_codings = space.keeps_codings
        self._start_from(whole)

    def drop(self, place: int, left: list[int]) -> None:
        if self.comparable[place] == np.inf:
            # An aliased term has no part in the others' factors.
            self.comparable = np.delete(self.comparable, place)
            self._keeps_columns = False
        elif self._keeps_columns and self._inflation.drop(place):
            self._compare()
        else:
            self._start_from(classical_fit(self._whole, left))

    def _start_from(self, fit: Results) -> None:
        self._inflation = Inflation(fit)
        # An aliased column may come back when another term goes.
        self._keeps_columns = self._keeps_codings and not fit.core.aliased()
        self._compare()

    def _compare(self) -> None:
        logarithms, df = self._inflation.logarithms, self._inflation.df
        self.comparable = np.where(df, np.exp(logarithms / df), np.inf)
