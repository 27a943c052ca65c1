"""Arrays from 30 rows to 10M cells, against peers that give standard errors too."""

from collections.abc import Iterator
from functools import partial

from ours import gramian_in_both_orders
from peers.formulas import polars_ds_report
from peers.solvers import in_both_orders, statsmodels_with_errors, with_standard_errors
from problems import Problem
from race import Race, shape_name
from sweep import Draw

# Below this, NumPy's bare arrays win by what it costs to label two Series.
FEWEST_CELLS_BY_HAND = 50_000


def races(draw: Draw) -> Iterator[Race]:
    for cells in draw.spread(60, 1e7, 14):
        columns = draw.size(1, min(max((cells / 30) ** 0.5, 1), 400))
        rows = max(cells // columns, 30)
        by_hand = in_both_orders("NumPy", with_standard_errors)
        libraries = {"statsmodels": statsmodels_with_errors} if cells < 1e6 else {}
        libraries["polars-ds"] = polars_ds_report()
        yield Race(
            shape_name(rows, columns),
            partial(Problem, rows, columns, draw.seed()),
            gramian_in_both_orders(),
            libraries | by_hand if cells >= FEWEST_CELLS_BY_HAND else libraries,
            beside=by_hand,
            bytes_read=8 * rows * (columns + 1),
            flops=rows * (columns + 2) * (columns + 3),
        )
