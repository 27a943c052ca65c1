"""Stepwise search: one term in or out at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from gramian import _core
from gramian.arguments import choose, probability, whole_number
from gramian.arrays import Floats
from gramian.errors import DataError, warn
from gramian.model.distributions import upper_f_of_each
from gramian.progress import progress
from gramian.selection.result import Selection, Trail
from gramian.selection.space import Outcome, Space
from gramian.selection.submodels import fit_of_terms, positions_of, scope_of
from gramian.text import counted

if TYPE_CHECKING:
    from gramian.fit import Fit

type _Rule = Callable[[Outcome, Sequence[Outcome]], int | None]
"""Given a model and its neighbours, the one to move to, if any."""

_DIRECTIONS = {"both": "Mixed", "forward": "Forward", "backward": "Backward"}

# Models whose RSS agree to this share are tied, and the earlier term is taken, on any machine.
_TIE = 1e-12

# Stands for the RSS of a perfect fit, so that of two such the smaller wins.
_LEAST_SHARE = 1e-300


def step[Model: Fit](
    fit: Model,
    direction: Literal["both", "forward", "backward"] = "both",
    criterion: Literal["aic", "bic", "p"] = "aic",
    *,
    alpha: float = 0.05,
    keep: Iterable[str] = (),
    max_steps: int | None = None,
) -> Selection[Model]:
    """Add and drop `fit`'s terms, one at a time, while that improves the model.

    A factor enters and leaves whole, and an interaction keeps its margins. Every model is judged on
    the rows that `fit` used, without reading them again.

    Args:
        fit: The scope. It may have more columns than rows, if the search is forward.
        direction: `"forward"` starts from the intercept; `"backward"` and `"both"` from `fit`.
        criterion: `"aic"` and `"bic"` take the best step, as R's `step` does. `"p"` drops the term
            whose F test has the largest p-value above `alpha`, or else adds the one with the
            smallest below it.
        alpha: The level of the F tests, for `criterion="p"`.
        keep: Terms that every model must have.
        max_steps: Stop after this many steps.

    Returns:
        The chosen model as `.fit`, and the steps to it as `.path`.
    """
    results = scope_of(fit, "gm.step")
    alpha = probability("alpha", alpha, 0.05)
    title = choose("direction", direction, _DIRECTIONS)
    measure = choose("criterion", criterion, {"aic": "AIC", "bic": "BIC", "p": f"p < {alpha}"})
    limit = math.inf if max_steps is None else whole_number("max_steps", max_steps, least=0)
    if direction != "forward" and fit.df_resid == 0:
        raise DataError(
            "The fit has no residual degrees of freedom, so a search cannot start from it. Use "
            "direction='forward'."
        )
    space = Space(results)
    n = space.n
    rule: _Rule = partial(_by_test, n, alpha)
    if criterion != "p":
        rule = partial(_by_information, n, 2 if criterion == "aic" else math.log(n))
    walk = _Walk(space, direction, space.with_margins(positions_of(fit, "keep", keep)))
    with progress("Stepwise search", "steps") as report:
        while len(walk.trail.moves) < limit and walk.advance(rule):
            report(len(walk.trail.moves))

    notes = []
    if walk.lacks_rows and criterion != "p":
        notes.append(
            f"The search ran out of rows, with {counted(len(walk.model), 'term')}. {measure} "
            "favours any model that is nearly saturated, so this one is overfitted: set max_steps, "
            "or use criterion='p' with a small alpha."
        )
        warn(notes[-1])
    if fit._results.robust is not None:
        notes.append("The steps assume errors of one variance, whatever the fit's covariance.")
    outcomes = np.array(walk.trail.outcomes)
    path = walk.trail.path(space, p_value=_p_values(n, outcomes[:-1], outcomes[1:]))
    chosen = fit_of_terms(fit, sorted(walk.model))
    return Selection(chosen, path, notes, f"{title} stepwise selection by {measure}")


class _Walk:
    def __init__(self, space: Space, direction: str, kept: set[int]) -> None:
        self._space, self._direction, self._kept = space, direction, kept
        self.model = set(kept if direction == "forward" else range(len(space.labels)))
        self._state = _core.Submodel(space.scope, sorted(self.model))
        self._visited = {frozenset(self.model)}
        self.trail = Trail([self._state.outcome()])
        self.lacks_rows = False
        """Whether all that could enter would leave no degrees of freedom."""

    def advance(self, rule: _Rule) -> bool:
        term = self._choose(rule)
        # Tests at one level can go round in a circle.
        if term is None or (model := frozenset(self.model ^ {term})) in self._visited:
            return False
        self._state.toggle(term)
        self.trail.add("add" if term in model else "drop", term, self._state.outcome())
        self.model = set(model)
        self._visited.add(model)
        return True

    def _choose(self, rule: _Rule) -> int | None:
        space, current = self._space, self.trail.outcomes[-1]
        terms = []
        if self._direction != "forward":
            terms += [term for term in space.may_leave(self.model) if term not in self._kept]
        if self._direction != "backward":
            terms += space.may_enter(self.model)
        moves = dict(zip(terms, self._state.neighbours(terms), strict=True))
        # As in R, a term that adds no rank goes first, and the last such before the others.
        idle = [term for term in terms if moves[term][0] == current[0]]
        if redundant := self.model.intersection(idle):
            return max(redundant)
        useful = [term for term in terms if moves[term][0] != current[0]]
        possible = [term for term in useful if moves[term][0] < space.n]
        self.lacks_rows = bool(useful) and not possible and current[1] > 0
        choice = rule(current, [moves[term] for term in possible]) if possible else None
        return None if choice is None else possible[choice]


def _information(n: int, penalty: float, outcomes: Floats) -> Floats:
    """Per observation, and up to a constant."""
    ranks, shares = outcomes.T
    return np.asarray(np.log(np.maximum(shares, _LEAST_SHARE)) + penalty / n * ranks)


def _first_least(scores: Floats) -> int:
    return int(np.argmax(scores <= scores.min() + _TIE))


def _by_information(
    n: int, penalty: float, current: Outcome, neighbours: Sequence[Outcome]
) -> int | None:
    best = _first_least(_information(n, penalty, np.array([current, *neighbours])))
    return best - 1 if best else None


def _by_test(n: int, alpha: float, current: Outcome, neighbours: Sequence[Outcome]) -> int | None:
    outcomes = np.array(neighbours)
    p = _p_values(n, np.array([current]), outcomes)
    leaves = outcomes[:, 0] < current[0]
    for side, scores in ((leaves & (p > alpha), -p), (~leaves & (p < alpha), p)):
        if side.any():
            least = scores[side].min()
            # With many rows several p-values are 0, and AIC tells them apart.
            tied = side & (scores <= least + _TIE * abs(least))
            return _first_least(np.where(tied, _information(n, 2, outcomes), np.inf))
    return None


def _p_values(n: int, ours: Floats, theirs: Floats) -> Floats:
    """Of the F tests between pairs of nested models; NaN where their ranks are equal."""
    df = np.abs(ours[:, 0] - theirs[:, 0])
    residual_df = n - np.maximum(ours[:, 0], theirs[:, 0])
    gain, left = np.abs(ours[:, 1] - theirs[:, 1]), np.minimum(ours[:, 1], theirs[:, 1])
    with np.errstate(divide="ignore", invalid="ignore"):
        f = np.where(gain > 0, gain / df / (left / residual_df), 0)
    return upper_f_of_each(f, df, residual_df)
