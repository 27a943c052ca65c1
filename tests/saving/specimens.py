"""Models that between them use every part of the format, and what is asked of each."""

import numpy as np
import pandas as pd

import gramian as gm
from quiet import without_warnings


def make_table():
    rng = np.random.default_rng(7)
    n = 90
    table = pd.DataFrame(
        {
            "x": rng.uniform(1, 9, n).round(3),
            "z": rng.normal(size=n).round(3),
            "g": rng.choice(["a", "b", "é"], n),
            "h": rng.choice(["a", "b"], n),
            "flag": rng.random(n) < 0.5,
            "year": rng.integers(2020, 2023, n),
            "dose": rng.choice([0.5, 1.5, np.inf], n),
            "firm": rng.integers(0, 12, n).astype(float),
            "w": rng.uniform(0.5, 2, n).round(2),
            "count": rng.integers(0, 4, n),
        }
    )
    table["y"] = (table.x + table.z + (table.g == "b") + rng.normal(size=n)).round(3)
    table.loc[3, "z"] = table.loc[5, "firm"] = np.nan
    table.loc[8, "firm"] = 99
    return table


_EVERY_FUNCTION = (
    "I(abs(z) + ceiling(x) - cos(x) * exp(z) / expm1(x) + floor(x) + log(x) + log10(x) + log1p(x)"
    " + log2(x) + round(x) + sign(z) + sin(x) + sqrt(x) + tan(z / 9) + (+flag) + (-z)^2)"
)
_EVERY_OPERATOR = (
    "I((x < 2) + (x <= 3) + (x > 4) + (x >= 5) + (year == 2020) + (year != 2021) + x %% 2"
    " + x %/% 3 + (flag & z > 0) + (!flag | z > 1) + pmin(x, 5) + pmax(z, -Inf))"
)

FORMULAS = {
    "arithmetic": f"y ~ {_EVERY_FUNCTION} + {_EVERY_OPERATOR} + ifelse(flag, x, 0) + scale(z)"
    ' + I(year %in% c(2020, NA)) + I(g %in% c("a", NA)) + I(g == h) + offset(z)',
    "bases": "y ~ poly(x, 2) + poly(z, 2, raw = TRUE) + bs(w, df = 4) + ns(firm, df = 2)",
    "factors": "y ~ C(g, sum) * x + flag + factor(round(w)) + cut(x, c(-Inf, 3, 6, Inf))"
    ' + factor(h, labels = c("A", "B")) + ifelse(z > 0, "up", "down") + firm - firm',
    "aliased": "log(x) ~ 0 + g + z + I(2 * z) + h:flag",
}


def make_fits(table):
    complete = table.dropna()
    makers = {name: lambda f=formula: gm.lm(f, table) for name, formula in FORMULAS.items()} | {
        "weighted": lambda: gm.lm("y ~ x + g", table, weights="w", freq_weights="count"),
        "leverage_one": lambda: gm.lm("y ~ x + I(firm == 99)", table, vcov="HC3", method="qr"),
        "clustered": lambda: gm.lm("y ~ x + z", table, vcov=gm.Cluster("firm", "year")),
        "newey_west": lambda: gm.lm("y ~ x", table, vcov=gm.NeweyWest(2), method="cholesky"),
        "selected": lambda: gm.step(gm.lm("y ~ x + z + g + h + w", table), criterion="bic").fit,
        "effects": lambda: gm.lm(
            "y ~ x + h + poly(z, 7) | firm + g^flag + dose", table, vcov=gm.Cluster("firm")
        ),
        "one_effect": lambda: gm.lm("y ~ x | firm", table, weights="w"),
        "matrix": lambda: gm.lm_fit(
            complete[["x", "z"]].to_numpy(np.float32), complete.y, names=["x", "z"], intercept=False
        ),
        "matrix_selected": lambda: (
            gm.step(gm.lm_fit(complete[["w", "x", "year", "z"]], complete.y), criterion="bic").fit
        ),
    }
    with without_warnings():
        return {name: make() for name, make in makers.items()}


def stored_numbers(fit):
    """What needs no more than arithmetic on p x p numbers."""
    return {"coef": fit.coef.to_numpy(), "se": fit.se.to_numpy()}


def derived_numbers(fit, table):
    with without_warnings():
        predictions = fit.predict(table.head(12))
        has_errors = len(fit._fitted.specification.absorbed) < 2
        intervals = fit.predict(table.head(12), "prediction") if has_errors else []
    return {
        "p": fit.p.to_numpy(),
        "cov": fit.cov.to_numpy().ravel(),
        "glance": fit.glance().to_numpy(float).ravel(),
        "predictions": predictions,
        "intervals": np.ravel(intervals),
    }
