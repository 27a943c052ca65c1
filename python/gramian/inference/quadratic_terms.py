"""The design of White's test: a fit's columns, their squares and their products."""

import math
from collections.abc import Mapping
from itertools import chain, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from gramian import _core
from gramian.errors import DataError
from gramian.inference.auxiliary import Auxiliary
from gramian.inference.collinearity import centred_norms
from gramian.inference.columns import kept_columns
from gramian.inference.observations import Observations
from gramian.model.blueprint import TermPlan, numeric_part

# About 75 predictors. Each thread sums a matrix of this order, at 70 MB.
_MOST_COLUMNS = 3000

# Squaring a column whose mean is this many deviations from zero costs four digits of its curvature.
_FAR_FROM_ZERO = 100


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

    def term(self, stand_ins: Mapping[int, int]) -> TermPlan:
        codings = {True: _core.Coding.treatment, False: _core.Coding.full}
        dummies = [((input,), codings[input in self.without_reference]) for input in self.factors]
        return [*(numeric_part(stand_ins.get(input, input)) for input in self.numbers), *dummies]


def quadratic_regression(observations: Observations, cross_products: bool) -> Auxiliary:
    """It has an intercept and no precision weights: each column is times their root instead."""
    auxiliary = Auxiliary(observations)
    columns = _columns(observations)
    weights = observations.weights()
    scale = _Product()
    if weights is not None:
        scale = _Product((auxiliary.add_input("the weights", np.sqrt(weights / weights.max())),))
    products = _squared([column.times(scale) for column in columns], observations, cross_products)

    stand_ins = {}
    for input in _far_inputs(observations, columns):
        holders = [column for column in columns if input in column.numbers]
        margins = {(tuple(i for i in c.numbers if i != input), c.factors) for c in holders}
        # Only then does the input's origin make no difference to what the products span.
        if margins <= {(c.numbers, c.factors) for c in columns} and (
            cross_products or (weights is None and len(holders) == 1)
        ):
            stand_ins[input] = _add_centred(auxiliary, input)
    terms = [product.term(stand_ins) for product in products]
    auxiliary.blueprint = auxiliary.blueprint._replace(terms=terms, intercept=True, weights=None)
    return auxiliary


def _columns(observations: Observations) -> dict[_Product, int]:
    """They span the design, whichever contrasts code its factors. Each has a column's number."""
    blueprint, core = observations.blueprint, observations.fit.core
    factors = {input for input, _, _ in blueprint.factors}
    described = core.columns()
    products = {}
    for column in kept_columns(core).tolist():
        term, choices = described[column]
        parts = blueprint.terms[term] if term >= 0 else []
        chosen = zip(parts, choices, strict=True)
        numbers = [inputs[choice] for (inputs, _), choice in chosen if inputs[0] not in factors]
        codings = {inputs[0]: coding for inputs, coding in parts if inputs[0] in factors}
        contrasted = frozenset(i for i, coding in codings.items() if coding != _core.Coding.full)
        products[_Product(tuple(sorted(numbers)), tuple(sorted(codings)), contrasted)] = column
    return products


def _squared(
    columns: list[_Product], observations: Observations, cross_products: bool
) -> list[_Product]:
    pairs = (
        combinations_with_replacement(columns, 2) if cross_products else ((c, c) for c in columns)
    )
    levels = {input: count for input, count, _ in observations.blueprint.factors}
    found: dict[_Product, None] = {}
    width = 0
    for product in chain(columns, (left.times(right) for left, right in pairs)):
        if product not in found and product != _Product():
            found[product] = None
            width += math.prod(levels[input] for input in product.factors)
        if width > _MOST_COLUMNS:
            instead = "gm.white(fit, cross_products=False) or " * cross_products
            raise DataError(
                f"White's test of this model would regress on more than {_MOST_COLUMNS:,} "
                f"columns. Use {instead}gm.breusch_pagan(fit)."
            )
    return list(found)


def _far_inputs(observations: Observations, columns: Mapping[_Product, int]) -> list[int]:
    """Those that are terms of their own, and whose mean dwarfs their spread, as a time's does."""
    if not observations.blueprint.intercept:
        return []
    fit = observations.fit
    is_far = np.abs(fit.triangular_factor()[0]) > _FAR_FROM_ZERO * centred_norms(fit.core)
    return [
        product.numbers[0]
        for product, column in columns.items()
        if is_far[column] and len(product.numbers) == 1 and not product.factors
    ]


def _add_centred(auxiliary: Auxiliary, input: int) -> int:
    auxiliary.blueprint = auxiliary.blueprint._replace(terms=[])
    (mean,) = auxiliary.fit_inputs([input])
    centred = auxiliary.row_statistic(mean, "residuals")
    return auxiliary.add_input(auxiliary.blueprint.input_names[input], centred)
