"""Whether the errors' variance depends on the predictors."""

import math
from collections.abc import Iterator
from itertools import chain, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from gramian import _core
from gramian.errors import DataError
from gramian.formula.frame import Floats
from gramian.inference.auxiliary import Auxiliary
from gramian.inference.columns import explained_from, terms_of_effects
from gramian.inference.observations import Observations, why_untestable
from gramian.inference.results import HypothesisTest
from gramian.model.blueprint import Blueprint, TermPlan, numeric_part
from gramian.model.linear_model import LinearModel

_NULL = "the errors have a constant variance"
_SAME_SIZE = "The residuals all have the same size."

# The squared residuals have a mean of 1, so a variance below this is rounding error.
_LEAST_VARIANCE = 1e-24

# About 75 predictors. Each thread sums a matrix of this order, at 70 MB.
_MOST_WHITE_COLUMNS = 3000


class SquaredResiduals:
    """About their mean: the response of these tests' auxiliary regressions."""

    def __init__(self, observations: Observations) -> None:
        self._observations = observations
        squares = np.square(observations.residuals)
        self.values: Floats = np.subtract(squares, observations.mean(squares), out=squares)
        self.variance = observations.mean(np.square(self.values))

    def explained_by_design(self, core: _core.Fit) -> float:
        """From a regression of `values` whose first terms are the fit's."""
        own = terms_of_effects(core) < len(self._observations.blueprint.terms)
        return float(np.square(core.effects()[own]).sum())

    def breusch_pagan(self, core: _core.Fit) -> HypothesisTest:
        fit = self._observations.fit
        test = HypothesisTest("Studentized Breusch-Pagan test", _NULL, "BP")
        if why := why_untestable(fit):
            return test._noting(why)
        if fit.statistics.rank < 2:
            return test._noting("It needs a design of at least two columns.")
        if self.variance < _LEAST_VARIANCE:
            return test._noting(_SAME_SIZE)
        statistic = self.explained_by_design(core) / self.variance
        return test._chi_squared(statistic, fit.statistics.rank - 1)


def breusch_pagan(fit: LinearModel) -> HypothesisTest:
    """Koenker's studentized form of the test: n R^2 of the squared residuals on the design."""
    observations = Observations(fit._fitted)
    squares, auxiliary = SquaredResiduals(observations), Auxiliary(observations)
    return squares.breusch_pagan(*auxiliary.fit(auxiliary.unscaled(squares.values)))


def white(fit: LinearModel, *, cross_products: bool = True) -> HypothesisTest:
    """White's test: n R^2 of the squared residuals on the columns, their squares and products.

    The regression always has a constant, and `df` counts its other columns that are not aliased.
    Its work grows as the fourth power of the predictors; `cross_products=False` takes only squares.
    """
    test = HypothesisTest("White test", _NULL, "LM")
    observations = Observations(fit._fitted)
    if why := why_untestable(fit._fitted):
        return test._noting(why)
    squares, auxiliary = SquaredResiduals(observations), Auxiliary(observations)
    if squares.variance < _LEAST_VARIANCE:
        return test._noting(_SAME_SIZE)
    weights = observations.weights()
    root = None
    if weights is not None:
        root = auxiliary.add_input("the weights", np.sqrt(weights / weights.max()))
    terms = _white_terms(auxiliary.blueprint, root, cross_products)
    auxiliary.blueprint = auxiliary.blueprint._replace(terms=terms, intercept=True, weights=None)

    (core,) = auxiliary.fit(squares.values)
    df, explained = explained_from(core, 0)
    if df == 0:
        return test._noting("It needs a predictor that varies.")
    if core.statistics().residual_df == 0:
        return test._noting("There are too few observations for the squares and products.")
    return test._chi_squared(explained / squares.variance, df)


class _Product(NamedTuple):
    """Numeric inputs times the dummies of some factors. Equal ones are the same columns."""

    numbers: tuple[int, ...] = ()
    factors: tuple[int, ...] = ()
    without_reference: frozenset[int] = frozenset()
    """The factors whose first level has no dummy."""

    def times(self, other: "_Product") -> "_Product":
        # A factor's dummy times another of its own is itself or zero.
        return _Product(
            tuple(sorted(self.numbers + other.numbers)),
            tuple(sorted({*self.factors, *other.factors})),
            self.without_reference | other.without_reference,
        )

    def term(self) -> TermPlan:
        codings = {True: _core.Coding.treatment, False: _core.Coding.full}
        dummies = [((input,), codings[input in self.without_reference]) for input in self.factors]
        return [*map(numeric_part, self.numbers), *dummies]


def _products(blueprint: Blueprint) -> Iterator[_Product]:
    """They span the design. Which contrasts code a factor makes no difference to the test."""
    factors = {input for input, _, _ in blueprint.factors}
    if blueprint.intercept:
        yield _Product()
    for term in blueprint.terms:
        codings = {inputs[0]: coding for inputs, coding in term if inputs[0] in factors}
        contrasted = frozenset(i for i, coding in codings.items() if coding != _core.Coding.full)
        for numbers in product(*(inputs for inputs, _ in term if inputs[0] not in factors)):
            yield _Product(tuple(sorted(numbers)), tuple(sorted(codings)), contrasted)


def _white_terms(blueprint: Blueprint, root: int | None, cross_products: bool) -> list[TermPlan]:
    """`root` is the input that holds the roots of the weights."""
    scale = _Product(() if root is None else (root,))
    columns = [column.times(scale) for column in _products(blueprint)]
    pairs = (
        combinations_with_replacement(columns, 2) if cross_products else ((c, c) for c in columns)
    )
    levels = {input: count for input, count, _ in blueprint.factors}

    found = {_Product(): 0}
    width = 0
    for column in chain(columns, (left.times(right) for left, right in pairs)):
        if column not in found:
            found[column] = math.prod(levels[input] for input in column.factors)
            width += found[column]
        if width > _MOST_WHITE_COLUMNS:
            instead = "gm.white(fit, cross_products=False) or " * cross_products
            raise DataError(
                f"White's test of this model would regress on more than {_MOST_WHITE_COLUMNS:,} "
                f"columns. Use {instead}gm.breusch_pagan(fit)."
            )
    return [column.term() for column, cells in found.items() if cells]
