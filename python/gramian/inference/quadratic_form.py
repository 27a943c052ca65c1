"""The distribution of a weighted sum of squares of independent standard normals."""

import math

import numpy as np

from gramian.arrays import Floats

# The integrand is analytic and tame within pi / 4 of the real line, so the trapezoid rule's error
# is near exp(-pi^2 / (2 step)), or 1e-21. Its tail is at most exp(-reach).
_STEP, _REACH = 0.1, 50


def probability_below_zero(weights: Floats) -> float:
    """P(sum weights z^2 < 0), to about 14 digits however small it is.

    With M the moment generating function, it is the integral of M(s) / (-2 pi i s) up any vertical
    line left of 0 on which M exists. Along the line through the saddle point the integrand barely
    oscillates, so nothing cancels.
    """
    if weights.min() >= 0 or weights.max() <= 0:
        return float(weights.min() < 0)
    candidates = np.linspace(0, 1, 201)[1:-1] / (2 * weights.min())
    heights = -np.log1p(-2 * np.outer(candidates, weights)).sum(axis=1) / 2 - np.log(-candidates)
    saddle = candidates[heights.argmin()]

    # At s = saddle (1 + i t), each factor of the integrand is a power of 1 + i t rate.
    rates = -2 * saddle * weights / (1 - 2 * saddle * weights)
    width = 1 / math.sqrt(1 + np.square(rates).sum() / 2)
    nodes = np.arange(0, _REACH, _STEP)
    t = width * np.sinh(nodes)
    arguments = np.outer(t, rates)
    log_moduli = -np.log1p(np.square(arguments)).sum(axis=1) / 4 - np.log1p(t * t) / 2
    phases = np.arctan(arguments).sum(axis=1) / 2 + np.arctan(t)
    integrand = np.exp(log_moduli) * np.cos(phases) * np.cosh(nodes)
    integral = (integrand.sum() - integrand[0] / 2) * _STEP * width
    return min(float(math.exp(heights.min()) * -saddle * integral / math.pi), 1.0)
