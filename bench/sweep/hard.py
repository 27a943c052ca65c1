"""Data that float64 normal equations cannot fit, and the QR method, against LAPACK's QR."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from ours import gramian
from peers.solvers import lapack_qr, statsmodels
from problems import Problem
from race import Race, shape_name
from sweep import Draw


def correlated(problem: Problem) -> None:
    problem.X = problem.X[:, :1] + 0.01 * problem.rng.standard_normal(problem.X.shape)
    problem.respond(noise=1)


def raw_polynomial(problem: Problem) -> None:
    powers = np.arange(1, min(problem.X.shape[1], 7) + 1)
    problem.X[:, : len(powers)] = problem.rng.uniform(10, 30, (len(problem.X), 1)) ** powers
    problem.y += problem.X[:, 1] / 100


def timestamps(problem: Problem) -> None:
    """When each job began and ended, in seconds since 1970."""
    problem.X[:, 0] = np.sort(problem.rng.uniform(1.7e9, 1.73e9, len(problem.X)))
    problem.X[:, 1] = problem.X[:, 0] + problem.rng.exponential(60, len(problem.X))


def nearly_perfect(problem: Problem) -> None:
    problem.respond(noise=0)
    problem.y += 1e-6 * problem.y.std() * problem.rng.standard_normal(len(problem.y))


def aliased(problem: Problem) -> None:
    problem.X[:, problem.X.shape[1] * 2 // 3] = problem.X[:, 0] + problem.X[:, 1] / 3


KINDS = {
    "correlations of 0.9999": correlated,
    "a raw polynomial": raw_polynomial,
    "timestamps": timestamps,
    "R2 of 1 - 1e-12": nearly_perfect,
    "an aliased column": aliased,
}


@lru_cache(1)
def make(shape: tuple[int, int], seed: int, harden: Callable[[Problem], None]) -> Problem:
    problem = Problem(*shape, seed)
    harden(problem)
    return problem


def races(draw: Draw) -> Iterator[Race]:
    cases = [
        (kind, (draw.size(max(3e5, 4 * columns**2), 8e6) // columns, columns), harden)
        for kind, harden in KINDS.items()
        for columns in draw.spread(3, 1200, 3)
    ]
    cases += [
        ("barely more rows", (columns + draw.size(2, 20), columns), lambda _: None)
        for columns in draw.spread(28, 2000, 4)
    ]
    for kind, shape, harden in cases:
        order = draw.order()
        name, ours = f"{shape_name(*shape)}, {kind}", {f"{order} order": gramian(order)}
        data = partial(make, shape, draw.seed(), harden)
        flops = shape[0] * shape[1] ** 2 + 2 * shape[1] ** 3 / 3
        yield Race(name, data, ours, lapack_qr(), bytes_read=8 * shape[0] * shape[1], flops=flops)
        yield Race(f"{name}, statsmodels", data, ours, {"statsmodels": statsmodels}, 5)
    for columns in draw.spread(2, 1000, 3):
        shape, order = (draw.size(max(3e5, 8 * columns**2), 1e7) // columns, columns), draw.order()
        ours = {f"{order} order": gramian(order, method="qr")}
        data = partial(Problem, *shape, draw.seed())
        flops = 2 * shape[0] * columns**2
        yield Race(f'{shape_name(*shape)}, method="qr"', data, ours, lapack_qr(), flops=flops)
