"""The distributions of the statistics. SciPy is imported when one is first needed."""

from typing import Any

import numpy as np

from gramian.arguments import confidence_level
from gramian.arrays import Floats


def two_sided_t(t: Floats, df: Any) -> Floats:
    from scipy import special

    return np.asarray(2 * special.stdtr(_positive(df), -np.abs(t)))


def t_critical(level: float, df: Any) -> Any:
    from scipy import special

    level = confidence_level(level)
    return -special.stdtrit(_positive(df), (1 - level) / 2)


def upper_f(f: float, numerator_df: float, denominator_df: float) -> float:
    return float(upper_f_of_each(f, numerator_df, denominator_df))


def upper_f_of_each(f: Any, numerator_df: Any, denominator_df: Any) -> Floats:
    from scipy import special

    return np.asarray(special.fdtrc(_positive(numerator_df), _positive(denominator_df), f))


def _positive(df: Any) -> Any:
    """NaN in place of any degrees of freedom that are not."""
    if isinstance(df, np.ndarray):
        return np.where(df > 0, df, np.nan)
    return float(df) if df > 0 else np.nan
