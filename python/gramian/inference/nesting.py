"""Whether one fit is nested in another, and what the larger explains beyond it.

Nesting is a matter of what the columns span, and not of their names: `y ~ x` and `y ~ offset(x)`
are both nested in `y ~ poly(x, 2)`.
"""

import numpy as np

from gramian.arrays import Floats
from gramian.errors import DataError
from gramian.inference.columns import sum_of_squares
from gramian.inference.observations import Observations
from gramian.model.results import Results, residual_scale

# Each fit has ten digits, so two of the same columns agree at least this well.
_SAME_PRODUCTS = 1e-9

# The share of a vector's norm that may lie outside a span that holds it: R's rank tolerance.
_OUTSIDE_SPAN = 1e-7


def added_sum_of_squares(small: Results, big: Results, pair: str) -> float:
    """Raises unless `small` is nested in `big`, on the same rows. `pair` names them."""
    counts = small.statistics.observations, big.statistics.observations
    if counts[0] != counts[1]:
        raise DataError(
            f"{pair} were fitted on different rows: one on {min(counts):,} and one on "
            f"{max(counts):,}. If a variable has missing values, drop those rows for both."
        )
    added = _from_factors(small, big)
    return _from_rows(Observations(small), Observations(big), pair) if added is None else added


def _from_factors(small: Results, big: Results) -> float | None:
    """If `small` has some of `big`'s columns, and their cross-products show them to be the same."""
    if small.specification.absorbed != big.specification.absorbed:
        return None
    places = {name: column for column, name in enumerate(big.names)}
    if not all(name in places for name in small.names):
        return None
    columns = [places[name] for name in small.names]
    own, other = _augmented_factor(small), _augmented_factor(big)[:, [*columns, -1]]
    centred = int(small.specification.intercept and big.specification.intercept)
    # Uncentred, the products of columns far from zero would agree whatever their spread.
    for first in {0, centred}:
        if not _same_products(own[first:, first:], other[first:, first:]):
            return None
    coefficients = np.nan_to_num(small.core.coefficients())[centred:]
    beyond = other[centred:-1, -1] - other[centred:-1, centred:-1] @ coefficients
    return sum_of_squares(beyond)


def _augmented_factor(fit: Results) -> Floats:
    """The triangular factor of the design and the response."""
    factor = np.zeros((fit.statistics.rank + 1, len(fit.names) + 1))
    factor[:-1, :-1], factor[:-1, -1] = fit.triangular_factor(), fit.core.effects()
    factor[-1, -1] = residual_scale(fit.statistics) * np.sqrt(fit.statistics.observations)
    return factor


def _same_products(own: Floats, other: Floats) -> bool:
    norms = np.maximum(*(np.hypot.reduce(factor, axis=0, initial=0) for factor in (own, other)))
    own, other = (factor / np.where(norms > 0, norms, 1) for factor in (own, other))
    return bool(np.abs(own.T @ own - other.T @ other).max() <= _SAME_PRODUCTS)


def _from_rows(small: Observations, big: Observations, pair: str) -> float:
    _require_same_data(small, big, pair)
    # The larger design must span the difference of the fits, which takes in their offsets, and a
    # random vector from the smaller design's span, which stands for all of it.
    noise = np.random.default_rng(0).standard_normal(len(small.residuals))
    probe = small.row_statistic(small.with_responses(small.design, small.unscaled(noise)), "fitted")
    unit = residual_scale(small.fit.statistics) or 1
    difference = small.residuals * (residual_scale(small.fit.statistics) / unit)
    difference -= big.residuals * (residual_scale(big.fit.statistics) / unit)
    of_probe, of_difference = big.regress(big.design, probe, big.unscaled(difference))

    # Absorbed effects may be all that explains the probe.
    spread = np.sqrt(of_probe.statistics().tss)
    probe_size = max(np.hypot.reduce(of_probe.effects(), initial=0), spread) / np.sqrt(big.n)
    # A perfect fit's residuals have no size to be measured against.
    spans_difference = residual_scale(of_difference.statistics()) <= _OUTSIDE_SPAN or (
        small.fit.statistics.perfect_fit and big.fit.statistics.perfect_fit
    )
    if residual_scale(of_probe.statistics()) > _OUTSIDE_SPAN * probe_size or not spans_difference:
        raise DataError(
            f"{pair} are not nested: neither is a special case of the other, so no F test "
            "compares them. Compare their AIC, or cross-validate them."
        )
    return big.mean(np.square(difference)) * big.n * unit * unit


def _require_same_data(small: Observations, big: Observations, pair: str) -> None:
    def same(own: Floats | None, other: Floats | None) -> bool:
        return bool(np.all((1 if own is None else own) == (1 if other is None else other)))

    masks = [used for used in (small.used, big.used) if not isinstance(used, slice)]
    same_table = len(masks) == 2 and len(masks[0]) == len(masks[1])
    if len(small.residuals) != len(big.residuals) or (same_table and (masks[0] != masks[1]).any()):
        raise DataError(
            f"{pair} were fitted on different rows. If a variable has missing values, drop those "
            "rows for both."
        )
    if not same(small.response, big.response):
        raise DataError(f"{pair} have different responses, or were fitted on different rows.")
    if not (same(small.weights, big.weights) and same(small.counts, big.counts)):
        raise DataError(f"{pair} have different weights.")
