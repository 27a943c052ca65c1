"""Many fits at once, fixed effects, and the estimator."""

from collections.abc import Iterator
from functools import partial

from sklearn.linear_model import LinearRegression as Reference

import gramian as gm
from gramian.sklearn import LinearRegression
from ours import fitting, from_each_library, gramian_in_both_orders, read_results
from peers.formulas import polars_ds_by_group, polars_ds_by_window
from peers.r import fixest
from peers.solvers import fit_and_predict, in_both_orders, one_dal, with_standard_errors
from problems import Problem
from race import Race, shape_name
from sweep import Draw


def with_keys(shape: tuple[int, int], seed: int, **levels: int) -> Problem:
    problem = Problem(*shape, seed)
    for name, count in levels.items():
        problem.with_factor(name, count, "codes")
    return problem


def with_responses(shape: tuple[int, int], seed: int, count: int) -> Problem:
    return Problem(*shape, seed).with_responses(count)


def groups(draw: Draw, shape: tuple[int, int]) -> Race:
    count, formula = draw.size(2, shape[0] // (4 * shape[1] + 8) + 2), Problem(1, shape[1]).formula
    return Race(
        f"{count} groups, {shape_name(*shape)}",
        partial(with_keys, shape, draw.seed(), firm=count),
        from_each_library(lambda table: read_results(gm.lm_by(formula, table, by="firm"))),
        polars_ds_by_group("firm"),
    )


def windows(draw: Draw, shape: tuple[int, int]) -> Race:
    window, formula = draw.size(2 * shape[1] + 4, shape[0] // 2), Problem(1, shape[1]).formula
    return Race(
        f"windows of {window}, {shape_name(*shape)}",
        partial(Problem, *shape, draw.seed()),
        from_each_library(lambda table: read_results(gm.lm_rolling(formula, table, window=window))),
        polars_ds_by_window(window),
    )


def effects(draw: Draw, shape: tuple[int, int], factors: int) -> Race:
    levels = {f"key{i}": draw.size(3, shape[0] // (5 * factors)) for i in range(factors)}
    formula = f"{Problem(1, shape[1]).formula} | {' + '.join(levels)}"
    return Race(
        f"effects of {', '.join(map(str, levels.values()))} levels, {shape_name(*shape)}",
        partial(with_keys, shape, draw.seed(), **levels),
        {"pandas": lambda problem: partial(fitting(formula), problem.frame)},
        fixest(formula, '"iid"'),
    )


def races(draw: Draw) -> Iterator[Race]:
    for _ in range(2):
        yield from (groups(draw, shape) for shape in draw.small_and_large())
        yield from (windows(draw, shape) for shape in draw.small_and_large(20, 1e6))
    for factors in (1, 2, 3):
        yield from (effects(draw, shape, factors) for shape in draw.small_and_large(20))
    for count in draw.spread(2, 1000, 3):
        columns = draw.size(2, 100)
        shape = (draw.size(3e6, 2e7) // (columns + count), columns)
        yield Race(
            f"{count} responses, {shape_name(*shape)}",
            partial(with_responses, shape, draw.seed(), count),
            gramian_in_both_orders(),
            in_both_orders("NumPy", with_standard_errors),
            bytes_read=8 * shape[0] * (columns + count),
            flops=shape[0] * columns * (columns + 2 * count),
        )
    for shape in draw.small_and_large(100, 2e7):
        yield Race(
            f"the estimator's fit and predict, {shape_name(*shape)}",
            partial(Problem, *shape, draw.seed()),
            fit_and_predict("gramian", LinearRegression),
            fit_and_predict("oneDAL", one_dal()) | fit_and_predict("scikit-learn", Reference),
        )
