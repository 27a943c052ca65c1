"""Fits as data frames with broom's columns, and as an equation."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.arguments import significant_digits
from gramian.model.distributions import t_critical, upper_f_of_each
from gramian.model.fit_columns import StatisticColumns
from gramian.model.linear_model import LinearModel

if TYPE_CHECKING:
    import pandas as pd


def tidy(fit: LinearModel, level: float) -> "pd.DataFrame":
    margins = t_critical(level, fit._fitted.test_df) * fit.se
    return tidy_of(fit._fitted.names, fit.coef, fit.se, fit.t, fit.p, margins)


def tidy_of(
    terms: Sequence[str], coef: Any, se: Any, t: Any, p: Any, margins: Any
) -> "pd.DataFrame":
    import pandas as pd

    columns = {"estimate": coef, "std_error": se, "statistic": t, "p_value": p}
    columns |= {"conf_low": coef - margins, "conf_high": coef + margins}
    values = {name: np.asarray(column).ravel() for name, column in columns.items()}
    return pd.DataFrame({"term": list(terms), **values})


def glance(fit: LinearModel) -> "pd.DataFrame":
    return glance_of(fit, fit._fitted.f_df, fit._fitted.test_df)


def glance_of(fit: LinearModel | StatisticColumns, f_df: Any, test_df: Any) -> "pd.DataFrame":
    import pandas as pd

    columns = {
        "r_squared": fit.r2,
        "adj_r_squared": fit.adj_r2,
        "sigma": fit.sigma,
        "statistic": fit.f_statistic,
        "p_value": upper_f_of_each(fit.f_statistic, f_df, test_df),
        "df": f_df,
        "log_lik": fit.loglik,
        "aic": fit.aic,
        "bic": fit.bic,
        "deviance": fit.rss,
        "df_residual": fit.df_resid,
        "nobs": fit.nobs,
    }
    return pd.DataFrame(
        {name: np.array(values, ndmin=1) for name, values in columns.items()}, copy=False
    )


def equation(fit: LinearModel, digits: int) -> str:
    digits = significant_digits(digits)
    specification = fit._fitted.specification
    right = ""
    for column, (name, value) in enumerate(fit.coef.items()):
        if not math.isnan(value):
            factor = "" if specification.intercept and column == 0 else f" * {name}"
            right += f" {'-' if value < 0 else '+'} {abs(value):.{digits}g}{factor}"
    right += "".join(f" + {offset}" for offset in specification.offsets)
    right += "".join(f" + effect({label})" for label in specification.absorbed)
    first_sign = "-" if right.startswith(" -") else ""
    return f"{specification.response} = {first_sign}{right[3:] or 0}"
