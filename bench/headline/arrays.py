"""`gm.lm_fit` against the fastest solvers that Python has."""

from functools import partial

from ours import gramian_in_both_orders
from peers.solvers import fast_peers, lapack_qr, scikit_learn, statsmodels, statsmodels_with_errors
from problems import Problem
from race import Race, shape_name


def default_race(rows: int, columns: int, target: float) -> Race:
    return Race(
        shape_name(rows, columns),
        partial(Problem, rows, columns),
        gramian_in_both_orders(),
        fast_peers(),
        target,
        {"statsmodels": statsmodels, "scikit-learn": scikit_learn},
        bytes_read=8 * rows * (columns + 1),
        flops=rows * (columns + 2) * (columns + 3),
    )


def qr_race(rows: int, columns: int) -> Race:
    return Race(
        f"QR, {shape_name(rows, columns)}",
        partial(Problem, rows, columns),
        gramian_in_both_orders(method="qr"),
        lapack_qr(),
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
        gramian_in_both_orders(),
        {"statsmodels": statsmodels_with_errors},
    ),
]
