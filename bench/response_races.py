"""Many responses, and the scikit-learn estimator."""

import importlib.util
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gramian as gm
from array_races import Problem, normal_equations, read_results
from gramian.sklearn import LinearRegression
from race import Race


def with_responses(count: int) -> Problem:
    problem = Problem(200_000, 20)
    rng = np.random.default_rng(1)
    problem.y = problem.X @ rng.standard_normal((20, count))
    problem.y += 4 * rng.standard_normal(problem.y.shape)
    return problem


def ours(order: Any, problem: Problem) -> Callable[[], object]:
    X, Y = np.asarray(problem.X, order=order), np.asarray(problem.y, order=order)
    return lambda: read_results(gm.lm_fit(X, Y))


def numpy(order: Any, problem: Problem) -> Callable[[], object]:
    return partial(
        normal_equations, *(np.asarray(a, order=order) for a in (problem.with_ones, problem.y))
    )


def fit_and_predict(estimator: Any, order: Any, problem: Problem) -> Callable[[], object]:
    X = np.asarray(problem.X, order=order)
    return lambda: estimator().fit(X, problem.y).predict(X)


RACES = [
    Race(
        "200k x 20, 200 responses",
        partial(with_responses, 200),
        {"C order": partial(ours, "C"), "Fortran order": partial(ours, "F")},
        {f"NumPy, {order}": partial(numpy, order) for order in "CF"},
        2,
        bytes_read=8 * 200_000 * 220,
    )
]

if importlib.util.find_spec("sklearnex"):
    from sklearnex.linear_model import LinearRegression as OneDal

    RACES.append(
        Race(
            "Estimator's fit and predict, 2M x 20",
            partial(Problem, 2_000_000, 20),
            {
                "C order": partial(fit_and_predict, LinearRegression, "C"),
                "Fortran order": partial(fit_and_predict, LinearRegression, "F"),
            },
            {f"oneDAL, {order}": partial(fit_and_predict, OneDal, order) for order in "CF"},
            2,
        )
    )
