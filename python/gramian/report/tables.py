"""A fit as data frames with broom's columns, and as an equation."""

import math
from typing import TYPE_CHECKING

from gramian.model.linear_model import LinearModel

if TYPE_CHECKING:
    import pandas as pd


def tidy(fit: LinearModel, level: float) -> "pd.DataFrame":
    import pandas as pd

    interval = fit.confint(level)
    columns = {
        "estimate": fit.coef,
        "std_error": fit.se,
        "statistic": fit.t,
        "p_value": fit.p,
        "conf_low": interval["lower"],
        "conf_high": interval["upper"],
    }
    values = {name: column.to_numpy() for name, column in columns.items()}
    return pd.DataFrame({"term": interval.index, **values})


def glance(fit: LinearModel) -> "pd.DataFrame":
    import pandas as pd

    row = {
        "r_squared": fit.r2,
        "adj_r_squared": fit.adj_r2,
        "sigma": fit.sigma,
        "statistic": fit.f_statistic,
        "p_value": fit.f_pvalue,
        "df": fit.df_model,
        "log_lik": fit.loglik,
        "aic": fit.aic,
        "bic": fit.bic,
        "deviance": fit.rss,
        "df_residual": fit.df_resid,
        "nobs": fit.nobs,
    }
    return pd.DataFrame([row])


def equation(fit: LinearModel, digits: int) -> str:
    specification = fit._fitted.specification
    right = ""
    for column, (name, value) in enumerate(fit.coef.items()):
        if not math.isnan(value):
            factor = "" if specification.intercept and column == 0 else f" * {name}"
            right += f" {'-' if value < 0 else '+'} {abs(value):.{digits}g}{factor}"
    right += "".join(f" + {offset}" for offset in specification.offsets)
    first_sign = "-" if right.startswith(" -") else ""
    return f"{specification.response} = {first_sign}{right[3:] or 0}"
