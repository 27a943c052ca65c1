"""Averages of the fixed effects, and their errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gramian import _core
from gramian.arrays import Flags, Floats
from gramian.model.results import Results


class EffectAverage(NamedTuple):
    """As the core's."""

    shares: Floats
    is_over_fitted_rows: bool = False
    errors: Sequence[float] = ()


def shares_of(weights: Sequence[Floats | Flags]) -> Floats:
    """From the weight of each level of each factor. They are NaN if a factor has no weight."""
    with np.errstate(invalid="ignore"):
        return np.concatenate([own / own.sum() for own in weights])


def error_of(fit: Results, average: EffectAverage) -> list[float]:
    """Its `errors`, were it the only one. Empty if they cannot be had. Robust ones take a pass."""
    if fit.robust is None:
        return _core.classical_error_of(average, fit.core, fit.threads)
    if (vcov := fit.robust.vcov) is None:
        return []
    source = fit.frame.source(vcov.keys())
    return _core.robust_error_of(average, fit.core, source, vcov.arguments(), fit.threads)
