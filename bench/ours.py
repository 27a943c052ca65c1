"""gramian as a contender. Its time for a fit includes reading `coef` and `se`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gramian as gm
from problems import LIBRARIES, Problem
from race import Contender, Prepared


def read_results(fit: gm.Fit | gm.Fits) -> object:
    return fit.coef, fit.se


def gramian(order: Any, **options: Any) -> Contender:
    def prepare(problem: Problem) -> Callable[[], object]:
        X, y = np.asarray(problem.X, order=order), np.asarray(problem.y, order=order)
        return lambda: read_results(gm.lm_fit(X, y, **options))

    return prepare


def gramian_in_both_orders(**options: Any) -> dict[str, Contender]:
    return {"C order": gramian("C", **options), "Fortran order": gramian("F", **options)}


def from_each_library(
    work: Callable[[Any], object], as_frame: Callable[[Any], Any] = lambda problem: problem.frame
) -> dict[str, Contender]:
    def prepare(library: str, data: Any) -> Callable[[], object]:
        return partial(work, LIBRARIES[library](as_frame(data)))

    return {library: partial(prepare, library) for library in LIBRARIES}


def fitting(formula: str, **options: Any) -> Callable[[Any], object]:
    return lambda table: read_results(gm.lm(formula, table, **options))


def after_our_fit(call: Callable[[gm.Fit], object]) -> dict[str, Contender]:
    """A fit keeps what it has computed, so each round has a new one."""

    def prepare(order: Any, problem: Problem) -> Prepared:
        X = np.asarray(problem.X, order=order)
        return Prepared(call, lambda: (gm.lm_fit(X, problem.y),))

    return {"C order": partial(prepare, "C"), "Fortran order": partial(prepare, "F")}


def with_our_fit(work: Callable[[gm.Fit], object]) -> dict[str, Contender]:
    """For peers that start from the data."""
    return {"with the fit": lambda problem: lambda: work(gm.lm_fit(problem.X, problem.y))}
