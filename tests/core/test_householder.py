"""`method="qr"` has the accuracy of LAPACK's QR."""

from functools import cache

import numpy as np
import pytest
from scipy import linalg

from core import problems

SEEDS = range(4)


@cache
def lapack_error(seed, **settings):
    problem = problems.shared(seed, **settings)
    rows = len(problem.y)
    data = np.column_stack([*[np.ones(rows)] * problem.options["intercept"], problem.X, problem.y])
    R = np.linalg.qr(data * np.sqrt(problem.options.get("weights", np.ones(rows)))[:, None], "r")
    inverse = linalg.solve_triangular(R[:-1, :-1], np.eye(len(R) - 1))
    se = np.hypot.reduce(inverse, axis=1) * abs(R[-1, -1]) / np.sqrt(rows - len(inverse))
    return problem.solution.error_of(linalg.solve_triangular(R[:-1, :-1], R[:-1, -1]), se)


@pytest.mark.parametrize("rows", [60, 5000])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"condition": 1e5},
        {"condition": 1e10},
        {"condition": 1e7, "columns": 13},
        {"condition": 1e6, "weights": 8},
        {"condition": 1e6, "x_scale": 1e150, "y_scale": 1e-150},
        {"noise": 1e-9},
        {"offset": 1e8},
        {"offset": 1e8, "intercept": False},
        {"outlier": ("sampled x", 1e9)},
        {"outlier": ("whole row", 1e9)},
    ],
    ids=str,
)
def test_qr_is_within_a_digit_of_lapack(settings, rows, isa):
    """Rounding errors are luck in any one fit, so the worst of a few is compared."""
    errors = []
    for seed in SEEDS:
        problem = problems.shared(seed, rows=rows, **settings)
        fit = problem.fit(method="qr")
        assert fit.solver.method == "qr"
        errors.append(problem.error_of(fit))
    assert np.max(errors) <= 10 * max(lapack_error(s, rows=rows, **settings) for s in SEEDS)
