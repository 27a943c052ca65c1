"""The distributions of the statistics. SciPy is imported when one is first needed."""

import numpy as np

from gramian.formula.frame import Floats
from gramian.model.options import check_level


def two_sided_t(t: Floats, df: float) -> Floats:
    from scipy import special

    return np.asarray(2 * special.stdtr(df, -np.abs(t))) if df > 0 else np.full_like(t, np.nan)


def t_critical(level: float, df: float) -> float:
    from scipy import special

    check_level(level)
    return -float(special.stdtrit(df, (1 - level) / 2)) if df > 0 else np.nan


def upper_f(f: float, numerator_df: float, denominator_df: float) -> float:
    from scipy import special

    if numerator_df <= 0 or denominator_df <= 0:
        return np.nan
    return float(special.fdtrc(numerator_df, denominator_df, f))
