"""A fit for each group, and for each window."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl
import polars_ds as pds

import gramian as gm
from race import Race

ROWS, GROUPS, WINDOW = 1_000_000, 10_000, 250
PREDICTORS = [f"x{j + 1}" for j in range(5)]
FORMULA = "y ~ " + " + ".join(PREDICTORS)


def make_table() -> pl.DataFrame:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((len(PREDICTORS), ROWS))
    y = X.sum(axis=0) + rng.standard_normal(ROWS)
    keys = rng.integers(0, GROUPS, ROWS)
    return pl.DataFrame({**dict(zip(PREDICTORS, X, strict=True)), "y": y, "firm": keys})


def ours(fit: Callable[..., gm.Fits], table: pl.DataFrame) -> Callable[[], object]:
    return lambda: fit(FORMULA, table).coef


def peer_by_group(solver: str, table: pl.DataFrame) -> Callable[[], object]:
    fit = pds.lin_reg(*PREDICTORS, target="y", add_bias=True, solver=solver, null_policy="ignore")
    return lambda: table.group_by("firm").agg(fit)


def peer_by_window(null_policy: str, table: pl.DataFrame) -> Callable[[], object]:
    fit = pds.rolling_lin_reg(
        *PREDICTORS, target="y", window_size=WINDOW, add_bias=True, null_policy=null_policy
    )
    return lambda: table.select(fit)


RACES = [
    Race(
        "1M x 5 in 10k groups",
        make_table,
        {"lm_by": partial(ours, partial(gm.lm_by, by="firm"))},
        {f"polars-ds, {solver}": partial(peer_by_group, solver) for solver in ("qr", "cholesky")},
        4,
        beside={"lm_by with HC3": partial(ours, partial(gm.lm_by, by="firm", vcov="HC3"))},
    ),
    Race(
        "1M x 5, window 250",
        make_table,
        {"lm_rolling": partial(ours, partial(gm.lm_rolling, window=WINDOW))},
        {f"polars-ds, {policy}": partial(peer_by_window, policy) for policy in ("raise", "ignore")},
        4,
        beside={
            f"lm_rolling with window {window}": partial(ours, partial(gm.lm_rolling, window=window))
            for window in (100_000, None)
        },
    ),
]
