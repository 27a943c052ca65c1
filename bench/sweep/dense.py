"""Arrays of 10M cells or more and up to 150 columns, in every layout and type."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import gramian as gm
from ours import gramian, read_results
from peers.solvers import bare_solvers, fast_peers, in_both_orders
from problems import Problem
from race import Contender, Prepared, Race, shape_name
from sweep import Draw

NARROW, NARROW_SHARE = 8, 0.75


def race(
    kind: str, shape: tuple[int, int], make: Any, ours: Any, peers: Any, row_bytes: float
) -> Race:
    rows, columns = shape
    return Race(
        f"{shape_name(*shape)}, {kind}",
        make,
        ours,
        peers,
        target=2,
        bytes_read=rows * row_bytes,
        flops=rows * (columns + 2) * (columns + 3),
        least_share=NARROW_SHARE if columns <= NARROW and kind == "float64" else 0,
    )


def after_a_product(contender: Contender) -> Contender:
    """OpenBLAS's threads spin for a while after a product, on the cores that the fit needs."""
    square = np.ones((400, 400))

    def prepare(problem: Problem) -> Prepared:
        call: Any = contender(problem)
        return Prepared(lambda _: call(), lambda: (square @ square,))

    return prepare


def stored_as(dtype: Any, order: Any) -> Contender:
    def prepare(problem: Problem) -> Callable[[], object]:
        X = (100 * problem.X).astype(dtype, order=order)
        return lambda: read_results(gm.lm_fit(X, problem.y))

    return prepare


def preparing(prepare_rows: Callable[[Any, Any], tuple[Any, Any]]) -> dict[str, Contender]:
    """Peers that must gather, weight or drop rows first, on the clock."""
    peers: dict[str, Contender] = {}
    for name, solve in bare_solvers().items():
        peers |= in_both_orders(name, lambda X, y, solve=solve: solve(*prepare_rows(X, y)))
    return peers


def weighted(shape: tuple[int, int], order: Any, seed: int) -> Race:
    weights = np.random.default_rng(seed).uniform(0.1, 2, shape[0])

    def scaled(X: Any, y: Any) -> tuple[Any, Any]:
        roots = np.sqrt(weights)
        return X * roots[:, None], y * roots

    ours = {f"{order} order": gramian(order, weights=weights)}
    make = partial(Problem, *shape, seed)
    return race("weights", shape, make, ours, preparing(scaled), 8 * (shape[1] + 2))


def incomplete(shape: tuple[int, int], order: Any, seed: int) -> Race:
    def make() -> Problem:
        problem = Problem(*shape, seed)
        rows = np.flatnonzero(problem.rng.random(shape[0]) < 0.05)
        problem.X[rows, problem.rng.integers(shape[1], size=len(rows))] = np.nan
        return problem

    def complete(X: Any, y: Any) -> tuple[Any, Any]:
        kept = ~np.isnan(X @ np.ones(X.shape[1]) + y)
        return X.compress(kept, axis=0) if X.flags.c_contiguous else X.T[:, kept].T, y[kept]

    ours = {f"{order} order": gramian(order)}
    return race("5% missing", shape, make, ours, preparing(complete), 8 * (shape[1] + 1))


def strided(shape: tuple[int, int], order: Any, seed: int) -> Race:
    def ours(problem: Problem) -> Callable[[], object]:
        X = np.asarray(problem.X, order=order)
        return lambda: read_results(gm.lm_fit(X[::2], problem.y[::2]))

    peers = preparing(lambda X, y: (X[::2].copy("K"), y[::2].copy()))
    make = partial(Problem, 2 * shape[0], shape[1], seed)
    return race("every other row", shape, make, {f"{order} order": ours}, peers, 8 * (shape[1] + 1))


def in_one_array(shape: tuple[int, int], seed: int) -> Race:
    def ours(problem: Problem) -> Callable[[], object]:
        table = np.column_stack([problem.X, problem.y])
        return lambda: read_results(gm.lm_fit(table[:, :-1], table[:, -1]))

    make, row_bytes = partial(Problem, *shape, seed), 8 * (shape[1] + 1)
    return race("X and y in one array", shape, make, {"C order": ours}, fast_peers(), row_bytes)


def races(draw: Draw) -> Iterator[Race]:
    def shape_for(columns: int, most_cells: float = 3e7) -> tuple[int, int]:
        return draw.size(1e7, most_cells) // columns + 1, columns

    shapes = [shape_for(columns) for columns in draw.spread(1, 150, 9)]
    for shape in [*shapes, (draw.size(3e7, 5e7), draw.size(1, 2))]:
        ours = {"C order": gramian("C"), "Fortran order": gramian("F")}
        make = partial(Problem, *shape, draw.seed())
        yield race("float64", shape, make, ours, fast_peers(), 8 * (shape[1] + 1))

    for columns in draw.spread(2, 150, 2):
        shape, order = shape_for(columns), draw.order()
        ours = {f"{order} order": after_a_product(gramian(order))}
        peers = {name: after_a_product(peer) for name, peer in fast_peers().items()}
        make = partial(Problem, *shape, draw.seed())
        yield race("after a matrix product", shape, make, ours, peers, 8 * (columns + 1))

    dtypes = [np.dtype(name) for name in ("float32", "float32", "int16", "int32", "int64")]
    for dtype, columns in zip(dtypes, draw.spread(2, 150, len(dtypes)), strict=True):
        shape = shape_for(columns)
        ours = {"C order": stored_as(dtype, "C"), "Fortran order": stored_as(dtype, "F")}
        make = partial(Problem, *shape, draw.seed())
        yield race(dtype.name, shape, make, ours, fast_peers(), dtype.itemsize * columns + 8)

    for kind in (weighted, incomplete, strided):
        for columns in draw.spread(2, 150, 2):
            yield kind(shape_for(columns, 1.5e7), draw.order(), draw.seed())
    for columns in draw.spread(2, 150, 3):
        yield in_one_array(shape_for(columns), draw.seed())
