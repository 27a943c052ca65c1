"""The Shapiro-Wilk statistic and its p-value, by Royston's approximations.

The polynomials are those of Statistics and Computing 2 (1992), 117-119, lowest power first.
`scipy.stats.shapiro` is not used, as its p-values agree with R's to only seven digits.
"""

import math

import numpy as np

from gramian.arrays import Floats

FEWEST, MOST = 3, 5000
"""The sample sizes that the approximations cover."""

_OUTERMOST = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
_LARGEST_SMALL_SAMPLE = 11


def shapiro_wilk(values: Floats) -> tuple[float, float]:
    centred = np.sort(values) - values.mean()
    coefficients = _coefficients(len(values))
    # 1 - W as a residual sum of squares, which keeps its digits when W is near 1.
    residuals = centred - coefficients * (coefficients * centred).sum()
    one_minus_w = float(np.square(residuals).sum() / np.square(centred).sum())
    return 1 - one_minus_w, _p_value(one_minus_w, len(values))


def _coefficients(n: int) -> Floats:
    """The weights of the order statistics. They are antisymmetric, and their squares sum to 1."""
    from scipy import special

    if n == FEWEST:
        return np.array([-math.sqrt(0.5), 0, math.sqrt(0.5)])
    scores = special.ndtri((np.arange(1, n + 1) - 3 / 8) / (n + 1 / 4))
    scores /= math.sqrt(np.square(scores).sum())
    ends = 2 if n > 5 else 1
    outer = np.array([_polynomial(n**-0.5, _OUTERMOST[i]) - scores[i] for i in range(ends)])
    inner = scores[ends:-ends]
    inner *= math.sqrt((1 - 2 * np.square(outer).sum()) / np.square(inner).sum())
    return np.concatenate([-outer, inner, outer[::-1]])


def _polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    value = 0.0
    for coefficient in reversed(coefficients):
        value = coefficient + value * x
    return value


def _p_value(one_minus_w: float, n: int) -> float:
    from scipy import special

    if n == FEWEST:
        return max(1 - 6 / math.pi * math.asin(math.sqrt(one_minus_w)), 0)
    if one_minus_w == 0:
        return 1.0
    transformed = math.log(one_minus_w)
    if n <= _LARGEST_SMALL_SAMPLE:
        room = 0.459 * n - 2.273 - transformed
        if room <= 0:
            return 0.0
        transformed = -math.log(room)
        mean = _polynomial(n, (0.5440, -0.39978, 0.025054, -0.0006714))
        log_deviation = _polynomial(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = _polynomial(math.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_deviation = _polynomial(math.log(n), (-0.4803, -0.082676, 0.0030302))
    return float(special.ndtr((mean - transformed) / math.exp(log_deviation)))
