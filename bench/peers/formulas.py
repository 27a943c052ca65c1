"""Fits of data frames."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import pyfixest
import statsmodels.formula.api as smf
import tabmat
from scipy import linalg

from problems import Problem
from race import Contender


def _frame(data: Problem | pd.DataFrame) -> pd.DataFrame:
    return data if isinstance(data, pd.DataFrame) else data.frame


def statsmodels_formula(formula: str) -> Contender:
    def prepare(data: Any) -> Callable[[], object]:
        frame = _frame(data)
        return lambda: smf.ols(formula.replace("factor(", "C("), frame).fit().bse

    return prepare


def pyfixest_formula(formula: str, vcov: Any = "iid") -> Contender:
    def prepare(data: Any) -> Callable[[], object]:
        frame, lean = _frame(data), {"copy_data": False, "store_data": False, "lean": True}
        return lambda: pyfixest.feols(formula, frame, vcov=vcov, **lean).se()

    return prepare


def tabmat_prebuilt(problem: Problem) -> Callable[[], object]:
    """Coefficients only, from a matrix that is already built."""
    frame = problem.frame
    matrix = tabmat.from_pandas(frame.drop(columns="y").assign(ones=1.0), drop_first=True)
    y, ones = frame["y"].to_numpy(copy=True), np.ones(len(frame))
    return lambda: linalg.solve(matrix.sandwich(ones), matrix.transpose_matvec(y), assume_a="pos")


def tabmat_formula(formula: str) -> Contender:
    def prepare(problem: Problem) -> Callable[[], object]:
        frame, ones = problem.frame, np.ones(len(problem.y))

        def solve() -> object:
            matrix = tabmat.from_formula(
                formula.split("~")[1], frame, ensure_full_rank=True, include_intercept=True
            )
            inverse = linalg.inv(matrix.sandwich(ones))
            return inverse @ matrix.transpose_matvec(problem.y), inverse.diagonal()

        return solve

    return prepare


def polars_ds_report(std_err: Any = "se") -> Contender:
    def prepare(problem: Problem) -> Callable[[], object]:
        table = pl.from_pandas(problem.frame)
        report = pds.lin_reg_report(*problem.names, target="y", add_bias=True, std_err=std_err)
        return lambda: table.select(report)

    return prepare


def polars_ds_by_group(key: str) -> dict[str, Contender]:
    def prepare(solver: Any, problem: Problem) -> Callable[[], object]:
        table = pl.from_pandas(problem.frame)
        fit = pds.lin_reg(
            *problem.names, target="y", add_bias=True, solver=solver, null_policy="ignore"
        )
        return lambda: table.group_by(key).agg(fit)

    return {f"polars-ds, {solver}": partial(prepare, solver) for solver in ("qr", "cholesky")}


def polars_ds_by_window(window: int) -> dict[str, Contender]:
    def prepare(policy: Any, problem: Problem) -> Callable[[], object]:
        table = pl.from_pandas(problem.frame)
        fit = pds.rolling_lin_reg(
            *problem.names, target="y", window_size=window, add_bias=True, null_policy=policy
        )
        return lambda: table.select(fit)

    return {f"polars-ds, {policy}": partial(prepare, policy) for policy in ("raise", "ignore")}
