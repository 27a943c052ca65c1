"""Arrays of 300 to 2,000 columns, and the stretch below them."""

from collections.abc import Iterator
from functools import partial

from ours import gramian_in_both_orders
from peers.solvers import fast_peers
from problems import Problem
from race import Race, shape_name
from sweep import Draw


def races(draw: Draw) -> Iterator[Race]:
    for columns in [draw.size(151, 299), *draw.spread(300, 2000, 5)]:
        rows = draw.size(1e7, 4e7) // columns
        yield Race(
            shape_name(rows, columns),
            partial(Problem, rows, columns, draw.seed()),
            gramian_in_both_orders(),
            fast_peers(),
            # The cross-products, the Cholesky factor, and its inverse for the standard errors.
            flops=rows * (columns + 2) * (columns + 3) + 2 * columns**3 / 3,
            least_share=0.85 if columns >= 300 else 0,
        )
