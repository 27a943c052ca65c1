"""Whether the residuals, each times the root of its weight, look normal."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gramian.arguments import whole_number
from gramian.arrays import Floats
from gramian.inference import royston
from gramian.inference.observations import LEAST_VARIANCE, Observations, why_untestable
from gramian.inference.results import HypothesisTest
from gramian.model.any_order import of_any_order
from gramian.model.results import results_of

if TYPE_CHECKING:
    from gramian.fit import Fit

_NULL = "the errors are normal"
_CONSTANT = "The residuals are all the same."

# D'Agostino's transformation of the skewness needs this many observations.
_LEAST_FOR_OMNIBUS = 8
# The powers of this many residuals stay in a core's cache.
_BLOCK_ROWS = 32_768


class Shape(NamedTuple):
    """Moments about the mean, with no small-sample correction."""

    n: int
    skewness: float = math.nan
    kurtosis: float = math.nan
    why_undefined: str = ""

    @staticmethod
    def of(observations: Observations) -> Shape:
        if why := why_untestable(observations.fit):
            return Shape(observations.n, why_undefined=why)
        variance, third, fourth = _central_moments(observations)
        if variance < LEAST_VARIANCE:
            return Shape(observations.n, why_undefined=_CONSTANT)
        return Shape(observations.n, third / variance**1.5, fourth / variance**2)

    def jarque_bera(self) -> HypothesisTest:
        test = HypothesisTest("Jarque-Bera test", _NULL, "JB")
        if self.why_undefined:
            return test._noting(self.why_undefined)
        statistic = self.n * (self.skewness**2 / 6 + (self.kurtosis - 3) ** 2 / 24)
        return test._chi_squared(statistic, 2)

    def omnibus(self) -> HypothesisTest:
        test = HypothesisTest("D'Agostino-Pearson omnibus test", _NULL, "K2")
        if self.why_undefined:
            return test._noting(self.why_undefined)
        if self.n < _LEAST_FOR_OMNIBUS:
            return test._noting(f"It needs at least {_LEAST_FOR_OMNIBUS} observations.")
        scores = _skewness_score(self.skewness, self.n), _kurtosis_score(self.kurtosis, self.n)
        return test._chi_squared(scores[0] ** 2 + scores[1] ** 2, 2)


def _central_moments(observations: Observations) -> list[float]:
    """The residuals' second, third and fourth moments about their mean."""
    residuals, counts = observations.residuals, observations.counts
    mean = observations.mean(residuals)
    sums = []
    for start in range(0, len(residuals), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        centred = residuals[block] - mean
        power = centred * centred
        if counts is not None:
            power *= counts[block]
        sums.append([power.sum(), *(np.multiply(power, centred, out=power).sum() for _ in (3, 4))])
    return [math.fsum(parts) / observations.n for parts in zip(*sums, strict=True)]


@of_any_order
def skewness(fit: Fit) -> float:
    """The residuals' third standardised moment, which is 0 for a normal distribution."""
    return _shape_of(fit, "gm.skewness").skewness


@of_any_order
def kurtosis(fit: Fit) -> float:
    """The residuals' fourth standardised moment, which is 3 for a normal distribution."""
    return _shape_of(fit, "gm.kurtosis").kurtosis


@of_any_order
def jarque_bera(fit: Fit) -> HypothesisTest:
    """Jarque and Bera's large-sample test of normal errors, from skewness and kurtosis.

    Returns:
        A chi-squared test on 2 degrees of freedom.
    """
    return _shape_of(fit, "gm.jarque_bera").jarque_bera()


@of_any_order
def omnibus(fit: Fit) -> HypothesisTest:
    """D'Agostino and Pearson's test of normal errors, which is sound from about 20 observations.

    Returns:
        A chi-squared test on 2 degrees of freedom, from skewness and kurtosis.
    """
    return _shape_of(fit, "gm.omnibus").omnibus()


def _shape_of(fit: Fit, caller: str) -> Shape:
    return Shape.of(Observations(results_of(fit, caller)))


@of_any_order
def shapiro_wilk(fit: Fit, *, seed: int = 0) -> HypothesisTest:
    """Shapiro and Wilk's test of normal errors.

    Args:
        fit: From `lm` or `lm_fit`, with its rows.
        seed: Above 5,000 observations the test takes a random sample of 5,000, which this fixes.

    Returns:
        A test whose statistic, W, is near 1 for normal errors.
    """
    seed = whole_number("seed", seed, least=0)
    return shapiro_wilk_of(Observations(results_of(fit, "gm.shapiro_wilk")), seed)


def shapiro_wilk_of(observations: Observations, seed: int = 0) -> HypothesisTest:
    test = HypothesisTest("Shapiro-Wilk test", _NULL, "W")
    if why := why_untestable(observations.fit):
        return test._noting(why)
    if observations.n < royston.FEWEST:
        return test._noting(f"It needs at least {royston.FEWEST} observations.")
    if observations.n > royston.MOST:
        values = _sample(observations, seed)
        test = test._noting(
            f"On a random sample of {royston.MOST:,} of the {observations.n:,} residuals "
            f"(seed {seed})."
        )
    else:
        values = observations.repeated(observations.residuals)
    if values.var() < LEAST_VARIANCE:
        return test._noting(_CONSTANT)
    statistic, p_value = royston.shapiro_wilk(values)
    return replace(test, statistic=statistic, p_value=p_value)


def _sample(observations: Observations, seed: int) -> Floats:
    places = np.random.default_rng(seed).choice(observations.n, royston.MOST, replace=False)
    if observations.counts is not None:
        places = np.searchsorted(np.cumsum(observations.counts), places, side="right")
    return observations.residuals[places]


def _skewness_score(skewness: float, n: int) -> float:
    """D'Agostino (1970): Johnson's unbounded curve makes the skewness a standard normal."""
    standardised = skewness * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    # The skewness's own kurtosis less 3, in a form that keeps its digits for any n.
    excess = 36 * (n - 7) * (n * n + 2 * n - 5) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    spread = excess / (1 + math.sqrt(1 + excess / 2))
    return math.asinh(standardised * math.sqrt(spread / 2)) / math.sqrt(math.log1p(spread) / 2)


def _kurtosis_score(kurtosis: float, n: int) -> float:
    """Anscombe and Glynn (1983): the cube root of a reciprocal chi-squared is near normal."""
    mean = 3 * (n - 1) / (n + 1)
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    df = 6 + 8 / skew * (2 / skew + math.sqrt(1 + 4 / skew**2))
    denominator = 1 + (kurtosis - mean) * math.sqrt(2 / (df - 4) / variance)
    if denominator == 0:
        return -math.inf
    return (1 - 2 / (9 * df) - math.cbrt((1 - 2 / df) / denominator)) / math.sqrt(2 / (9 * df))
