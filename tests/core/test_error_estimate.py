"""The float64 route either refuses, or delivers an error no larger than it estimates."""

import pytest

import exact
import gramian as gm
from core import problems
from core.problems import TEN_DIGITS


def delivered(problem):
    try:
        return problem.fit(method="cholesky")
    except gm.DataError as error:
        if "'cholesky' method" not in str(error):
            raise
    return None


def check_estimates(candidates, reference):
    fits = [(problem, fit) for problem in candidates if (fit := delivered(problem))]
    assert len(fits) >= len(candidates) / 3, "too many were refused for this to be a test"
    for problem, fit in fits:
        error = reference(problem).error_of(fit.coef, fit.se)
        assert error <= fit.solver.estimated_error <= TEN_DIGITS


def exactly(problem):
    return problem.solution


def by_the_precise_route(problem):
    fit = problem.fit(method="precise")
    return exact.Solution(fit.coef.to_numpy(), fit.se.to_numpy(), fit.nobs)


@pytest.mark.parametrize(("rows", "columns"), [(300, 1), (600, 3), (1024, 8)])
def test_estimate_covers_the_error_on_mixed_data(rows, columns, isa):
    shape = {"rows": rows, "columns": columns}
    candidates = [problems.shared(s, **shape, **problems.random_settings(s)) for s in range(50)]
    check_estimates(candidates, exactly)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("columns", [1, 2, 5])
def test_estimate_covers_the_error_on_sorted_two_valued_columns(columns, intercept, isa):
    settings = {"rows": 2048, "columns": columns, "intercept": intercept}
    candidates = [
        problems.shared(seed, values="two-valued", order="by x", noise=noise, **settings)
        for seed in range(10)
        for noise in (1, 0.03)
    ]
    check_estimates(candidates, exactly)


def test_estimate_covers_the_error_where_rounding_errors_all_add_up(isa):
    """The worst of 2,500 seeds. Kernels that estimate more cautiously may rightly refuse it."""
    settings = {"rows": 256, "columns": 1, "values": "two-valued", "order": "by x", "offset": 3}
    noises = [0.011882684046210864, 0.03, 0.1]
    check_estimates([problems.shared(909, noise=noise, **settings) for noise in noises], exactly)


# From 33 columns, with the ones and the response, the solve may be in float64; from 224, some
# CPUs pair their products.
@pytest.mark.parametrize("columns", [30, 31, 100, 221, 222, 260])
def test_estimate_covers_the_error_on_wide_data(columns, isa):
    settings = [
        {"condition": 20, "offset": 1e3},
        {"values": "two-valued", "order": "by x", "noise": 0.2},
        {"values": "skewed", "weights": 4, "order": "largest first"},
        {"outlier": ("unsampled x", 1e6), "intercept": False},
    ]
    candidates = [problems.make(rows=1100, columns=columns, **s) for s in settings]
    check_estimates(candidates, by_the_precise_route)


@pytest.mark.parametrize("weights", [None, 4])
@pytest.mark.parametrize("columns", [1, 7, 31])
def test_precise_route_is_good_enough_to_be_the_reference(columns, weights, isa):
    problem = problems.shared(rows=1100, columns=columns, condition=1e3, offset=9, weights=weights)
    assert problem.error_of(problem.fit(method="precise")) <= 1e-15
