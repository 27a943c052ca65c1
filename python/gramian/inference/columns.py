"""Which of a fit's columns, and which of its effects, belong to each term."""

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Floats


def terms_of_columns(core: _core.Fit) -> NDArray[np.intp]:
    """Each column's term; -1 for the intercept."""
    return np.array([term for term, _ in core.columns()], dtype=np.intp)


def kept_columns(core: _core.Fit) -> NDArray[np.intp]:
    """The columns that are not aliased. Each has an effect, and a row of the triangular factor."""
    columns, aliased = np.arange(len(core.coefficients())), core.aliased()
    return np.delete(columns, aliased) if aliased else columns


def terms_of_effects(core: _core.Fit) -> NDArray[np.intp]:
    return terms_of_columns(core)[kept_columns(core)]


def explained_from(core: _core.Fit, first_term: int) -> tuple[int, float]:
    """The degrees of freedom and the sum of squares that the terms from `first_term` on add."""
    effects = core.effects()[terms_of_effects(core) >= first_term]
    return len(effects), sum_of_squares(effects)


def explained_by_effects(core: _core.Fit) -> tuple[int, float]:
    """The same for any fixed effects, beyond their constant."""
    statistics = core.statistics()
    if not statistics.absorbed:
        return 0, 0.0
    explained = statistics.tss - statistics.rss - sum_of_squares(core.effects())
    return statistics.absorbed - 1, max(explained, 0)


def sum_of_squares(effects: Floats) -> float:
    """Like a fit's own, it is infinite if the response is beyond about 1e154."""
    with np.errstate(over="ignore"):
        return float(np.square(effects).sum())
