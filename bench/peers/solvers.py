"""Solvers of arrays."""

import importlib.util
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from polars_ds.linear_models import LR
from scipy import linalg
from scipy.linalg import lapack
from sklearn.linear_model import LinearRegression

from problems import Problem
from race import Contender, Prepared

Solver = Callable[[Any, Any], object]

# Of the peers, only OpenBLAS can be told to leave AVX-512 alone.
HELD_TO_AVX2 = os.environ.get("GRAMIAN_ISA") == "avx2"


def in_both_orders(name: str, solve: Solver) -> dict[str, Contender]:
    def prepare(order: Any, problem: Problem) -> Callable[[], object]:
        return partial(solve, problem.with_ones_in(order), np.asarray(problem.y, order=order))

    return {f"{name}, {order}": partial(prepare, order) for order in "CF"}


def normal_equations(X: Any, y: Any) -> object:
    return np.linalg.solve(X.T @ X, X.T @ y)


def with_standard_errors(X: Any, y: Any) -> object:
    """The residual sum of squares comes from the cross-products, which saves a pass."""
    inverse, xty = np.linalg.inv(X.T @ X), X.T @ y
    coefficients = inverse @ xty
    if y.ndim == 1:
        rss = y @ y - coefficients @ xty
    else:
        rss = np.einsum("ij,ij->j", y, y) - np.einsum("ij,ij->j", coefficients, xty)
    variance = rss / (X.shape[0] - X.shape[1])
    return coefficients, np.sqrt(np.multiply.outer(inverse.diagonal(), variance))


def one_dal() -> Any:
    """Its estimator, or None on a machine that it does not support."""
    if not importlib.util.find_spec("sklearnex"):
        return None
    return importlib.import_module("sklearnex.linear_model").LinearRegression


def bare_solvers() -> dict[str, Solver]:
    solvers: dict[str, Solver] = {"NumPy": normal_equations}
    if HELD_TO_AVX2:
        return solvers
    solvers["polars-ds"] = lambda X, y: LR(solver="choleskey").fit(X, y[:, None])
    if estimator := one_dal():
        solvers["oneDAL"] = lambda X, y: estimator(fit_intercept=False).fit(X, y)
    return solvers


def fast_peers() -> dict[str, Contender]:
    return {
        label: contender
        for name, solve in bare_solvers().items()
        for label, contender in in_both_orders(name, solve).items()
    }


def statsmodels(problem: Problem) -> Callable[[], object]:
    X = problem.with_ones
    return lambda: sm.OLS(problem.y, X).fit()


def statsmodels_with_errors(problem: Problem) -> Callable[[], object]:
    """`fit` leaves them for later. On a small table they are much of the work."""
    X = problem.with_ones
    return lambda: sm.OLS(problem.y, X, hasconst=True).fit().bse


def scikit_learn(problem: Problem) -> Callable[[], object]:
    X = problem.with_ones_in("F")
    return lambda: LinearRegression(fit_intercept=False).fit(X, problem.y)


def lapack_qr() -> dict[str, Contender]:
    """LAPACK gets [1 X y] in Fortran order, and may overwrite it."""

    def prepare(solve: Callable[[Any], object], problem: Problem) -> Prepared:
        augmented = np.asfortranarray(np.column_stack([problem.with_ones, problem.y]))
        return Prepared(solve, lambda: (augmented.copy(order="F"),))

    solvers = {f"dgeqrt, {panel}": partial(_dgeqrt, panel) for panel in (8, 32, 128)}
    return {name: partial(prepare, solve) for name, solve in (solvers | {"dgels": _dgels}).items()}


def _dgels(augmented: Any) -> object:
    work = int(lapack.dgels_lwork(len(augmented), augmented.shape[1] - 1, 1)[0])
    X, y = augmented[:, :-1], augmented[:, -1:]
    return lapack.dgels(X, y, lwork=work, overwrite_a=True, overwrite_b=True)


def _dgeqrt(panel: int, augmented: Any) -> object:
    factored = lapack.dgeqrt(min(panel, *augmented.shape), augmented, overwrite_a=True)[0]
    p = factored.shape[1] - 1
    return linalg.solve_triangular(factored[:p, :p], factored[:p, p], check_finite=False)


def fit_and_predict(name: str, estimator: Any) -> dict[str, Contender]:
    """For any scikit-learn estimator, or for None."""

    def prepare(order: Any, problem: Problem) -> Callable[[], object]:
        X = np.asarray(problem.X, order=order)
        return lambda: estimator().fit(X, problem.y).predict(X)

    return {f"{name}, {order}": partial(prepare, order) for order in "CF" if estimator}
