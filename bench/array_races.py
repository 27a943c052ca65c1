"""`gm.lm_fit` against the fastest solvers that Python has."""

import importlib.util
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from polars_ds.linear_models import LR
from scipy import linalg
from scipy.linalg import lapack
from sklearn.linear_model import LinearRegression

import gramian as gm
from race import Contender, Prepared, Race


class Problem:
    """Columns with non-zero means, correlated at 0.5, and every third slope null."""

    def __init__(self, rows: int, columns: int, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self.X = rng.standard_normal((rows, columns))
        self.X += rng.standard_normal((rows, 1))
        self.X += rng.uniform(-10, 10, columns)
        slopes = rng.standard_normal(columns) * (np.arange(columns) % 3 != 2)
        self.y = 3 + self.X @ slopes + np.sqrt(columns) * rng.standard_normal(rows)

    @cached_property
    def with_ones(self) -> Any:
        return sm.add_constant(self.X)


def read_results(fit: gm.Fit) -> object:
    return fit.coef, fit.se


def gramian(order: Any, **options: Any) -> Contender:
    def prepare(problem: Problem) -> Callable[[], object]:
        X = np.asarray(problem.X, order=order)
        return lambda: read_results(gm.lm_fit(X, problem.y, **options))

    return prepare


def in_both_orders(name: str, solve: Callable[[Any, Any], object]) -> dict[str, Contender]:
    def prepare(order: Any, problem: Problem) -> Callable[[], object]:
        return partial(solve, np.asarray(problem.with_ones, order=order), problem.y)

    return {f"{name}, {order}": partial(prepare, order) for order in "CF"}


def normal_equations(X: Any, y: Any) -> object:
    return np.linalg.solve(X.T @ X, X.T @ y)


def fast_peers() -> dict[str, Contender]:
    peers = in_both_orders("NumPy", normal_equations)
    peers |= in_both_orders("polars-ds", lambda X, y: LR(solver="choleskey").fit(X, y[:, None]))
    if importlib.util.find_spec("sklearnex"):
        from sklearnex.linear_model import LinearRegression as OneDal

        peers |= in_both_orders("oneDAL", lambda X, y: OneDal(fit_intercept=False).fit(X, y))
    return peers


def statsmodels(problem: Problem) -> Callable[[], object]:
    X = problem.with_ones
    return lambda: sm.OLS(problem.y, X).fit()


def scikit_learn(problem: Problem) -> Callable[[], object]:
    X = np.asfortranarray(problem.with_ones)
    return lambda: LinearRegression(fit_intercept=False).fit(X, problem.y)


def lapack_qr(solve: Callable[[Any], object]) -> Contender:
    """LAPACK gets [1 X y] in Fortran order, and may overwrite it."""

    def prepare(problem: Problem) -> Prepared:
        augmented = np.asfortranarray(np.column_stack([problem.with_ones, problem.y]))
        return Prepared(solve, lambda: (augmented.copy(order="F"),))

    return prepare


def back_substitute(factored: Any) -> object:
    p = factored.shape[1] - 1
    return linalg.solve_triangular(factored[:p, :p], factored[:p, p], check_finite=False)


def dgels(augmented: Any) -> object:
    work = int(lapack.dgels_lwork(len(augmented), augmented.shape[1] - 1, 1)[0])
    X, y = augmented[:, :-1], augmented[:, -1:]
    return lapack.dgels(X, y, lwork=work, overwrite_a=True, overwrite_b=True)


def dgeqrt(panel: int, augmented: Any) -> object:
    panel = min(panel, augmented.shape[1])
    return back_substitute(lapack.dgeqrt(panel, augmented, overwrite_a=True)[0])


def shape_name(rows: int, columns: int) -> str:
    size = f"{rows // 10**6}M" if rows >= 10**6 else f"{rows // 1000}k" if rows >= 1000 else rows
    return f"{size} x {columns}"


def default_race(rows: int, columns: int, target: float) -> Race:
    return Race(
        shape_name(rows, columns),
        partial(Problem, rows, columns),
        {"C order": gramian("C"), "Fortran order": gramian("F")},
        fast_peers(),
        target,
        {"statsmodels": statsmodels, "scikit-learn": scikit_learn},
        bytes_read=8 * rows * (columns + 1),
        flops=rows * (columns + 2) * (columns + 3),
    )


def qr_race(rows: int, columns: int) -> Race:
    peers = {f"dgeqrt, {panel}": lapack_qr(partial(dgeqrt, panel)) for panel in (8, 32, 128)}
    return Race(
        f"QR, {shape_name(rows, columns)}",
        partial(Problem, rows, columns),
        {"C order": gramian("C", method="qr"), "Fortran order": gramian("F", method="qr")},
        peers | {"dgels": lapack_qr(dgels)},
        2.5,
        bytes_read=8 * rows * (columns + 1),
        flops=2 * rows * (columns + 2) ** 2,
    )


RACES = [
    default_race(5_000_000, 5, 2.5),
    default_race(2_000_000, 20, 2.5),
    default_race(500_000, 100, 2.5),
    default_race(50_000, 500, 1.7),
    qr_race(1_000_000, 20),
    qr_race(200_000, 100),
    Race(
        "100 x 5",
        partial(Problem, 100, 5),
        {"C order": gramian("C"), "Fortran order": gramian("F")},
        {"statsmodels": statsmodels},
        2,
    ),
]
