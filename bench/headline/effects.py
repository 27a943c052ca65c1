"""Absorbed fixed effects."""

from functools import partial
from typing import Any

import numpy as np

import gramian as gm
from ours import fitting
from peers.formulas import pyfixest_formula
from peers.r import fixest
from problems import Problem
from race import Race

FORMULA = "y ~ x1 + x2 + x3 + x4 + x5 | worker + firm"
ROWS, WORKERS, FIRMS = 1_000_000, 100_000, 10_000


def panel_of(worker: Any, firm: Any) -> Problem:
    problem = Problem(ROWS, 5)
    lean = problem.rng.standard_normal(WORKERS)[worker] + problem.rng.standard_normal(FIRMS)[firm]
    problem.X = problem.rng.standard_normal((ROWS, 5)) + lean[:, None] / np.arange(1, 6)
    problem.y = problem.X.sum(axis=1) + lean + problem.rng.standard_normal(ROWS)
    problem.extras = {"worker": worker, "firm": firm}
    return problem


def well_connected() -> Problem:
    rng = np.random.default_rng(1)
    return panel_of(rng.integers(WORKERS, size=ROWS), rng.integers(FIRMS, size=ROWS))


def poorly_connected() -> Problem:
    """Each year, 3% of the workers move to one of the ten nearest firms on a ring."""
    rng, shape = np.random.default_rng(1), (WORKERS, ROWS // WORKERS)
    steps = rng.integers(1, 6, shape) * rng.choice([-1, 0, 1], shape, p=[0.015, 0.97, 0.015])
    firm = (rng.integers(FIRMS, size=(WORKERS, 1)) + steps.cumsum(axis=1)).ravel() % FIRMS
    return panel_of(np.repeat(np.arange(WORKERS), shape[1]), firm)


OURS = {"pandas": lambda panel: partial(fitting(FORMULA, vcov=gm.Cluster("firm")), panel.frame)}
WORK = "1M x 5, effects of 100k and 10k levels, clustered"
RACES = [
    Race(WORK, well_connected, OURS, fixest(FORMULA, "~firm"), 2),
    Race(f"{WORK}, poorly connected", poorly_connected, OURS, fixest(FORMULA, "~firm"), 2),
    Race(
        f"{WORK}, in Python",
        well_connected,
        OURS,
        {"pyfixest": pyfixest_formula(FORMULA, {"CRV1": "firm"})},
        4,
    ),
]
