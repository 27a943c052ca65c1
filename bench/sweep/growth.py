"""Ten times the rows, against gramian itself. Both sizes are too large for the caches."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import gramian as gm
from ours import read_results
from problems import Problem
from race import Contender, Race, shape_name
from sweep import Draw

WORK: dict[str, Callable[[Any, Any], object]] = {
    "fit": lambda X, y: read_results(gm.lm_fit(X, y)),
    "precise fit": lambda X, y: read_results(gm.lm_fit(X, y, method="precise")),
    "QR fit": lambda X, y: read_results(gm.lm_fit(X, y, method="qr")),
    "fit with HC3": lambda X, y: read_results(gm.lm_fit(X, y, vcov="HC3")),
    "influence": lambda X, y: gm.influence(gm.lm_fit(X, y)),
    "check": lambda X, y: gm.check(gm.lm_fit(X, y)),
    "10 folds": lambda X, y: gm.cross_validate(gm.lm_fit(X, y)).rmse,
}


def on_first(rows: int, work: Callable[[Any, Any], object]) -> Contender:
    return lambda problem: partial(work, problem.X[:rows], problem.y[:rows])


def races(draw: Draw) -> Iterator[Race]:
    for name, work in WORK.items():
        columns = draw.size(3, 60)
        rows = draw.size(1.2e7, 1.6e7) // columns
        yield Race(
            f"{name}, {shape_name(10 * rows, columns)}",
            partial(Problem, 10 * rows, columns, draw.seed()),
            {"C order": on_first(10 * rows, work)},
            {"a tenth of the rows": on_first(rows, work)},
            target=1 / 11,
        )
