"""What follows a fit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy import linalg, stats
from statsmodels.stats import diagnostic, stattools

from problems import Problem
from race import Contender, Prepared


def after_statsmodels_fit(call: Callable[[Any], object]) -> dict[str, Contender]:
    def prepare(problem: Problem) -> Prepared:
        # The model keeps its pseudoinverse, and each round's results start with nothing cached.
        model = sm.OLS(problem.y, problem.with_ones)
        return Prepared(call, lambda: (model.fit(),))

    return {"statsmodels": prepare}


def statsmodels_fit(covariance: Callable[[Problem], dict[str, Any]]) -> dict[str, Contender]:
    def prepare(method: str, problem: Problem) -> Callable[[], object]:
        X, options = problem.with_ones, covariance(problem)
        return lambda: sm.OLS(problem.y, X).fit(method=method, **options).bse

    return {f"statsmodels, {method}": partial(prepare, method) for method in ("pinv", "qr")}


def leverage_peers() -> dict[str, Contender]:
    def prepare(order: Any, problem: Problem) -> Callable[[], object]:
        X = problem.with_ones_in(order)
        inverse = linalg.solve_triangular(linalg.cholesky(X.T @ X), np.eye(X.shape[1]))

        def leverage() -> object:
            basis = X @ inverse if order == "C" else (inverse.T @ X.T).T
            return np.einsum("ij,ij->i", basis, basis)

        return leverage

    by_hand = {f"NumPy, {order}": partial(prepare, order) for order in "CF"}
    return by_hand | after_statsmodels_fit(lambda r: r.get_influence().hat_matrix_diag)


def cooks_distance(results: Any) -> object:
    return results.get_influence().cooks_distance


def variance_inflation(results: Any) -> object:
    """Its `variance_inflation_factor` refits for each column, so these come from the fit."""
    X = results.model.exog
    return np.diag(results.normalized_cov_params)[1:] * X[:, 1:].var(axis=0) * len(X)


def outlier_p_value(results: Any, influence: Any) -> object:
    """Its own externally studentized residuals refit for each row."""
    internal = influence.resid_studentized_internal
    external = internal * np.sqrt((results.df_resid - 1) / (results.df_resid - internal**2))
    return 2 * results.nobs * stats.t.sf(np.abs(external).max(), results.df_resid - 1)


def assumptions(results: Any) -> object:
    influence = results.get_influence()
    return (
        diagnostic.linear_reset(results, power=3, use_f=True),
        diagnostic.het_breuschpagan(results.resid, results.model.exog),
        stattools.durbin_watson(results.resid),
        stattools.jarque_bera(results.resid),
        variance_inflation(results),
        outlier_p_value(results, influence),
        influence.cooks_distance[0].max(),
    )
