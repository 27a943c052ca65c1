"""Least squares against k-nearest-neighbour regression."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian import _core
from gramian.arguments import whole_number
from gramian.arrays import Floats
from gramian.data.rows import Rows
from gramian.errors import DataError
from gramian.model.fitted import Fitted
from gramian.model.linear_model import LinearModel
from gramian.model.subject import without_effects
from gramian.validation.cross_validation import report_unpredictable
from gramian.validation.folds import Scheme
from gramian.validation.refitting import (
    learnt_variables,
    models_by_fold,
    out_of_fold,
    without_repeated_warnings,
)
from gramian.validation.result import mean_over_folds

if TYPE_CHECKING:
    import pandas as pd
    from scipy.spatial import KDTree

# Few enough that Ctrl-C, which waits for the tasks in hand, is answered at once.
_QUERIES_PER_TASK = 256


def compare_knn(
    fit: LinearModel,
    neighbors: int | Iterable[int] = (1, 5, 9),
    k: int = 10,
    folds: Any = None,
    *,
    seed: int = 0,
    groups: Any = None,
) -> "pd.DataFrame":
    """Cross-validate the fit against k-nearest-neighbour regression, on the same folds.

    Distance is Euclidean in the model's columns, standardised on the training rows. The fit's
    weights weigh the standardisation, the neighbours' mean and the scores. This builds the model
    matrix.

    Args:
        fit: From `lm` or `lm_fit`, with its rows and without fixed effects.
        neighbors: The number of neighbours to average, or several to try.
        k: The number of shuffled folds.
        folds: In place of `k`, as for `cross_validate`.
        seed: It gives the same folds as in `cross_validate`.
        groups: Rows to keep in one fold, as for `cross_validate`.

    Returns:
        `rmse` and `mae` by model: `ols`, and `knn(m)` for each m in `neighbors`.
    """
    import pandas as pd

    fitted = without_effects(fit, "gm.compare_knn")
    given = neighbors if isinstance(neighbors, Iterable) else [neighbors]
    counts = list(dict.fromkeys(whole_number("neighbors", count, least=1) for count in given))
    (split,) = Scheme(k, 1, True, seed, folds, groups).each_repeat(fitted)
    learnt = learnt_variables(fitted)
    ols, predictions = out_of_fold(fitted, split, learnt)
    report_unpredictable(ols)

    weights, scores, last = _weights(fitted), [], None
    with without_repeated_warnings():
        for line, (held, core, rows) in zip(
            ols, models_by_fold(fitted, split, learnt), strict=True
        ):
            if core is not last:
                points, targets = _points_and_targets(fitted, last := core, rows)
            if line.n:
                sides = ~held & ~np.isnan(targets), held & ~np.isnan(predictions)
                nearest = _scores(points, targets, weights, *sides, counts, fitted.threads)
                scores.append([(line.rmse, line.mae), *nearest])
    means = np.apply_along_axis(mean_over_folds, 0, scores)
    models = pd.Index(["ols", *(f"knn({count})" for count in counts)], name="model")
    return pd.DataFrame(means, index=models, columns=["rmse", "mae"])


def _weights(fit: Fitted) -> Floats:
    weighting, rows = fit.specification.weighting, fit.data.rows
    weights = np.ones(rows.count)
    # They are the last of the feeds.
    for place in range(len(weighting.names) - len(weighting.screens)):
        weights *= rows.numbers(-1 - place)
    return weights


def _points_and_targets(fit: Fitted, core: _core.Fit, rows: Rows) -> tuple[Floats, Floats]:
    """The targets are the response less any offset and a constant, which changes no error."""
    columns = _core.model_matrix(core, rows.source, fit.threads)
    ignored = [*range(fit.specification.intercept), *core.aliased()]
    empty = core.for_terms([], fit.threads)
    (targets,) = _core.row_statistics(empty, rows.source, ["residuals"], fit.threads)
    return np.delete(columns, ignored, axis=0).T, targets


def _scores(
    points: Floats,
    targets: Floats,
    weights: Floats,
    training: Any,
    tested: Any,
    counts: list[int],
    threads: int,
) -> list[tuple[float, float]]:
    from scipy.spatial import KDTree

    known, known_weights = points[training], weights[training]
    if (most := max(counts, default=1)) > len(known):
        raise DataError(f"A fold leaves {len(known):,} rows, too few for {most:,} neighbours.")
    varies = np.ptp(known, axis=0) > 0
    if not varies.any():
        raise DataError("Nearest neighbours need a predictor that varies in the training rows.")
    known = known[:, varies]
    centre = np.average(known, axis=0, weights=known_weights)
    spread = np.sqrt(np.average((known - centre) ** 2, axis=0, weights=known_weights))
    queries = (points[tested][:, varies] - centre) / spread
    tree = KDTree((known - centre) / spread)
    nearest = _nearest(tree, queries, most, threads)

    shares = known_weights[nearest]
    means = np.cumsum(shares * targets[training][nearest], axis=1) / np.cumsum(shares, axis=1)
    errors = means[:, [count - 1 for count in counts]] - targets[tested, np.newaxis]
    rmse = np.sqrt(np.average(errors**2, axis=0, weights=weights[tested]))
    mae = np.average(np.abs(errors), axis=0, weights=weights[tested])
    return list(zip(rmse, mae, strict=True))


def _nearest(tree: "KDTree", queries: Floats, count: int, threads: int) -> Any:
    """SciPy's own workers outlive a Ctrl-C, and then write to memory that has been freed."""

    def search(start: int) -> Any:
        return tree.query(queries[start : start + _QUERIES_PER_TASK], [*range(1, count + 1)])[1]

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        return np.concatenate(list(pool.map(search, range(0, len(queries), _QUERIES_PER_TASK))))
