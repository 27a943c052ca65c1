"""The best model of each size."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gramian import _core
from gramian.arguments import as_real, whole_number
from gramian.data import outputs
from gramian.progress import progress
from gramian.selection.space import Space
from gramian.selection.submodels import scope_of

if TYPE_CHECKING:
    import pandas as pd

    from gramian.fit import Fit


def best_subsets(fit: Fit, max_size: int | None = None, *, effort: float = 1) -> pd.DataFrame:
    """For each number of terms, find the model of least RSS.

    The search is exact, by branch and bound, and does not read the rows. A factor is one term, and
    an interaction keeps its margins. `submodel(fit, terms)` gives any model's own fit.

    Args:
        fit: The scope. Mallows' Cp takes its variance from it.
        max_size: The most terms; by default all of them.
        effort: How much work to allow, where 1 is about 20 seconds' worth. It may be `math.inf`.

    Returns:
        By size: `terms`, `rss`, `adj_r2`, `cp`, and `bic` as the model's own fit reports it.

    Raises:
        DataError: The search is too large to finish. The message names a size that would do.
    """
    from gramian.selection.subset_table import SubsetTable

    results = scope_of(fit, "gm.best_subsets")
    if not as_real(effort) > 0:
        raise ValueError(f"effort must be a positive number, not {effort!r}.")
    space = Space(results)
    size = len(space.labels)
    if max_size is not None:
        size = min(size, whole_number("max_size", max_size, least=1))
    with progress("Best subsets", "models") as report:
        found = _core.best_subsets(space.scope, size, space.margins, effort, report)

    statistics = space.statistics([outcome for _, outcome in found])
    shares = np.array([share for _, (_, share) in found])
    _, least = _core.Submodel(space.scope, range(len(space.labels))).outcome()
    standardised_rss = shares * (fit.df_resid / least if least > 0 else np.nan)
    columns = {
        "terms": np.fromiter(([space.labels[t] for t in terms] for terms, _ in found), object),
        "rss": statistics["rss"],
        "adj_r2": statistics["adj_r2"],
        "cp": standardised_rss + space.n - 2 * statistics["df_resid"],
        "bic": statistics["bic"],
    }
    return SubsetTable(outputs.frame(columns, outputs.numbered(size, "size", first=1)))
