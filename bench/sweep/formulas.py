"""Formulas on pandas, polars and Arrow."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

import gramian as gm
from ours import fitting, from_each_library, read_results
from peers.formulas import polars_ds_report, statsmodels_formula, tabmat_formula
from problems import Problem
from race import Contender, Race, count_name
from sweep import Draw

# statsmodels would take many seconds over a larger model matrix.
MOST_STATSMODELS_CELLS = 3e6


def make(rows: int, columns: int, seed: int, levels: Sequence[int], kind: str) -> Problem:
    problem = Problem(rows, columns, seed)
    for i, count in enumerate(levels):
        problem.with_factor(f"f{i + 1}", count, kind)
    return problem


def from_numpy_text(formula: str) -> dict[str, Contender]:
    def prepare(problem: Problem) -> object:
        columns = {name: np.asarray(column) for name, column in problem.frame.items()}
        columns |= {name: columns[name].astype(str) for name in problem.extras}
        return lambda: read_results(gm.lm(formula, columns))

    return {"NumPy's text": prepare}


def race(
    draw: Draw,
    label: str,
    rows: int,
    columns: int,
    terms: str,
    levels: Sequence[int] = (),
    kind: str = "category",
) -> Race:
    levels = [min(count, rows // (10 * len(levels) ** 2) + 2) for count in levels]
    formula = Problem(1, columns).formula + terms
    ours = from_each_library(fitting(formula))
    ours |= from_numpy_text(formula) if kind == "text" else {}
    python_formula = formula.replace("I(x1^2)", "I(x1**2)").replace("^", "**")
    peers = {"tabmat": tabmat_formula(python_formula.replace("log(abs", "np.log(np.abs"))}
    if rows * (columns + sum(levels)) < MOST_STATSMODELS_CELLS and "poly" not in terms:
        peers["statsmodels"] = statsmodels_formula(python_formula.replace("log(abs", "np.log(abs"))
    if not terms:
        peers["polars-ds"] = polars_ds_report()
    sizes = f" ({', '.join(map(str, levels))} levels)" if levels else ""
    return Race(
        f"{count_name(rows)} rows, {columns} numbers{label}{sizes}",
        partial(make, rows, columns, draw.seed(), levels, kind),
        ours,
        peers,
        bytes_read=8 * rows * (columns + 1),
    )


def races(draw: Draw) -> Iterator[Race]:
    for least, most in ((100, 5000), (2e5, 2e6)):

        def one(label: str, terms: str, *factors: object, sizes: tuple = (least, most)) -> Race:
            return race(draw, label, draw.size(*sizes), draw.size(2, 12), terms, *factors)

        many = [draw.size(2, 30) for _ in range(draw.size(6, 12))]
        yield one("", "")
        yield one(", text", " + f1 + f2", [draw.size(2, 20), draw.size(20, 500)], "text")
        yield one(", a large factor", " + f1", [draw.size(500, 2500)])
        yield one(", many factors", "".join(f" + f{i + 1}" for i in range(len(many))), many)
        yield one(", f1 * f2", " + f1 * f2", [draw.size(2, 12), draw.size(5, 40)])
        yield one(", slopes by level", " + f1 * (x1 + x2)", [draw.size(3, 100)])
        yield one(", products", " + x1:x2 + I(x1^2) + log(abs(x2))")
        yield one(", a spline", f" + bs(x1 * x2, df = {draw.size(5, 20)})")
        yield one(", a polynomial", f" + poly(x1 * x2, {draw.size(2, 8)})")
