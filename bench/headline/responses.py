"""Many responses, and the scikit-learn estimator."""

from functools import partial

from gramian.sklearn import LinearRegression
from ours import gramian_in_both_orders
from peers.solvers import fit_and_predict, in_both_orders, normal_equations, one_dal
from problems import Problem
from race import Race

RACES = [
    Race(
        "200k x 20, 200 responses",
        lambda: Problem(200_000, 20).with_responses(200),
        gramian_in_both_orders(),
        in_both_orders("NumPy", normal_equations),
        2,
        bytes_read=8 * 200_000 * 220,
    ),
    Race(
        "Estimator's fit and predict, 2M x 20",
        partial(Problem, 2_000_000, 20),
        fit_and_predict("gramian", LinearRegression),
        fit_and_predict("oneDAL", one_dal()),
        2,
    ),
]
