"""What follows a fit, against the fastest way that each peer has of doing it."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import pyfixest
import statsmodels.api as sm
from scipy import linalg, stats
from statsmodels.stats import diagnostic, stattools

import gramian as gm
from array_races import Problem, gramian, read_results
from race import Contender, Prepared, Race

ROWS, COLUMNS, CLUSTERS = 1_000_000, 20, 1000
NAMES = [f"x{j + 1}" for j in range(COLUMNS)]
FORMULA = f"y ~ {' + '.join(NAMES)}"


class Panel(Problem):
    def __init__(self) -> None:
        super().__init__(ROWS, COLUMNS)
        self.firm = np.random.default_rng(1).integers(0, CLUSTERS, ROWS)

    @cached_property
    def columns(self) -> dict[str, Any]:
        predictors = dict(zip(NAMES, np.ascontiguousarray(self.X.T), strict=True))
        return predictors | {"y": self.y, "firm": self.firm}


def after_our_fit(call: Callable[[gm.Fit], object]) -> dict[str, Contender]:
    """A fit keeps its leverage, so each round has a new one."""

    def prepare(order: Any, panel: Panel) -> Prepared:
        X = np.asarray(panel.X, order=order)
        return Prepared(call, lambda: (gm.lm_fit(X, panel.y),))

    return {"C order": partial(prepare, "C"), "Fortran order": partial(prepare, "F")}


def after_statsmodels_fit(call: Callable[[Any], object]) -> Contender:
    def prepare(panel: Panel) -> Prepared:
        # The model keeps its pseudoinverse, and each round's results start with nothing cached.
        model = sm.OLS(panel.y, panel.with_ones)
        return Prepared(call, lambda: (model.fit(),))

    return prepare


def numpy_leverage(order: Any, panel: Panel) -> Callable[[], object]:
    X = np.asarray(panel.with_ones, order=order)
    inverse = linalg.solve_triangular(linalg.cholesky(X.T @ X), np.eye(COLUMNS + 1))

    def leverage() -> object:
        basis = X @ inverse if order == "C" else (inverse.T @ X.T).T
        return np.einsum("ij,ij->i", basis, basis)

    return leverage


def statsmodels_check(results: Any) -> object:
    """Its `variance_inflation_factor` refits for each column, so the VIFs come from the fit."""
    X, residuals = results.model.exog, results.resid
    influence = results.get_influence()
    internal = influence.resid_studentized_internal
    # Its own externally studentized residuals refit for each row.
    external = internal * np.sqrt((results.df_resid - 1) / (results.df_resid - internal**2))
    return (
        diagnostic.linear_reset(results, power=3, use_f=True),
        diagnostic.het_breuschpagan(residuals, X),
        stattools.durbin_watson(residuals),
        stattools.jarque_bera(residuals),
        np.diag(results.normalized_cov_params)[1:] * X[:, 1:].var(axis=0) * len(X),
        2 * len(X) * stats.t.sf(np.abs(external).max(), results.df_resid - 1),
        influence.cooks_distance[0].max(),
    )


def statsmodels_fit(covariance: Callable[[Panel], dict[str, Any]]) -> dict[str, Contender]:
    def prepare(method: str, panel: Panel) -> Callable[[], object]:
        X, options = panel.with_ones, covariance(panel)
        return lambda: sm.OLS(panel.y, X).fit(method=method, **options).bse

    return {f"statsmodels, {method}": partial(prepare, method) for method in ("pinv", "qr")}


def polars_ds_hc3(panel: Panel) -> Callable[[], object]:
    table = pl.DataFrame(panel.columns)
    report = pds.lin_reg_report(*NAMES, target="y", add_bias=True, std_err="hc3")
    return lambda: table.select(report)


def pyfixest_clusters(panel: Panel) -> Callable[[], object]:
    table = pd.DataFrame(panel.columns)
    lean = {"copy_data": False, "store_data": False, "lean": True}
    return lambda: pyfixest.feols(FORMULA, table, vcov={"CRV1": "firm"}, **lean).se()


def our_clusters(panel: Panel) -> Callable[[], object]:
    table = pd.DataFrame(panel.columns)
    return lambda: read_results(gm.lm(FORMULA, table, vcov=gm.Cluster("firm")))


def race(name: str, ours: Any, peers: Any, target: float, passes: int) -> Race:
    read = 8 * ROWS * (COLUMNS + 1) * passes
    return Race(f"{name}, 1M x 20", Panel, ours, peers, target, bytes_read=read)


RACES = [
    race(
        "Leverage",
        after_our_fit(lambda fit: fit.leverage),
        {f"NumPy, {order}": partial(numpy_leverage, order) for order in "CF"}
        | {"statsmodels": after_statsmodels_fit(lambda r: r.get_influence().hat_matrix_diag)},
        target=3,
        passes=1,
    ),
    race(
        "Influence",
        after_our_fit(gm.influence),
        {"statsmodels": after_statsmodels_fit(lambda r: r.get_influence().cooks_distance)},
        target=3,
        passes=1,
    ),
    race(
        "Fit with HC3",
        {"C order": gramian("C", vcov="HC3"), "Fortran order": gramian("F", vcov="HC3")},
        {"polars-ds": polars_ds_hc3, **statsmodels_fit(lambda _: {"cov_type": "HC3"})},
        target=4,
        passes=2,
    ),
    race(
        "Fit with 1,000 clusters",
        {"pandas": our_clusters},
        {
            "pyfixest": pyfixest_clusters,
            **statsmodels_fit(
                lambda panel: {"cov_type": "cluster", "cov_kwds": {"groups": panel.firm}}
            ),
        },
        target=10,
        passes=2,
    ),
    race(
        "Check",
        after_our_fit(gm.check),
        {"statsmodels": after_statsmodels_fit(statsmodels_check)},
        target=20,
        passes=2,
    ),
]
