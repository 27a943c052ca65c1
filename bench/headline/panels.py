"""A fit for each group, and for each window."""

from collections.abc import Callable
from typing import Any

import polars as pl

import gramian as gm
from peers.formulas import polars_ds_by_group, polars_ds_by_window
from problems import Problem
from race import Contender, Race


def make_panel() -> Problem:
    return Problem(1_000_000, 5).with_factor("firm", 10_000, "codes")


def ours(fit: Callable[..., gm.Fits], **options: Any) -> Contender:
    def prepare(panel: Problem) -> Callable[[], object]:
        table = pl.from_pandas(panel.frame)
        return lambda: fit(panel.formula, table, **options).coef

    return prepare


RACES = [
    Race(
        "1M x 5 in 10k groups",
        make_panel,
        {"lm_by": ours(gm.lm_by, by="firm")},
        polars_ds_by_group("firm"),
        4,
        beside={"lm_by with HC3": ours(gm.lm_by, by="firm", vcov="HC3")},
    ),
    Race(
        "1M x 5, window 250",
        make_panel,
        {"lm_rolling": ours(gm.lm_rolling, window=250)},
        polars_ds_by_window(250),
        4,
        beside={
            f"lm_rolling with window {window}": ours(gm.lm_rolling, window=window)
            for window in (100_000, None)
        },
    ),
]
