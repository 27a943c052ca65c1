"""The distributions of the statistics. SciPy is imported when one is first needed."""

from typing import Any

import numpy as np

from gramian.arguments import confidence_level
from gramian.arrays import Floats


def two_sided_t(t: Floats, df: Any) -> Floats:
    from scipy import special

    return np.asarray(2 * special.stdtr(np.where(df > 0, df, np.nan), -np.abs(t)))


def t_critical(level: float, df: Any) -> Any:
    from scipy import special

    level = confidence_level(level)
    return -special.stdtrit(np.where(df > 0, df, np.nan), (1 - level) / 2)


def upper_f(f: float, numerator_df: float, denominator_df: float) -> float:
    return float(upper_f_of_each(f, numerator_df, denominator_df))


def upper_f_of_each(f: Any, numerator_df: Any, denominator_df: Any) -> Floats:
    from scipy import special

    defined = np.logical_and(numerator_df > 0, denominator_df > 0)
    return np.where(defined, special.fdtrc(numerator_df, denominator_df, f), np.nan)
