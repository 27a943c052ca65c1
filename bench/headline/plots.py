"""`gm.plot` on a million rows, against itself on a thousand."""

import io
from functools import partial

import gramian as gm
from problems import Problem
from race import Contender, Prepared, Race


def save_plot(fit: gm.Fit) -> None:
    gm.plot(fit).savefig(io.BytesIO(), format="png")


def first_rows(count: int) -> Contender:
    """Each round has a new fit, which remembers nothing of its rows."""
    return lambda problem: Prepared(
        save_plot, lambda: (gm.lm_fit(problem.X[:count], problem.y[:count]),)
    )


RACES = [
    Race(
        "gm.plot as PNG, 1M x 20",
        partial(Problem, 1_000_000, 20),
        {"arrays": first_rows(1_000_000)},
        {"1000 rows": first_rows(1000)},
        1 / 3,
    )
]
