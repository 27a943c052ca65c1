"""Order statistics of values that may each stand for several rows."""

import numpy as np
from numpy.typing import ArrayLike

from gramian.arrays import Floats


class Ranked:
    def __init__(self, values: Floats, counts: Floats | None) -> None:
        self._ends: Floats | None = None
        if counts is None:
            # NumPy's sort is vectorised, and quicker than its partition at several ranks.
            self._values = np.sort(values)
        else:
            order = np.argsort(values)
            self._values, self._ends = values[order], np.cumsum(counts[order])
        self.total = len(values) if self._ends is None else int(self._ends[-1])

    def at(self, ranks: Floats) -> Floats:
        """The least value has rank 0."""
        if self._ends is None:
            return self._values[ranks.astype(np.intp)]
        return self._values[np.searchsorted(self._ends, ranks, side="right")]

    def quantiles(self, probabilities: ArrayLike) -> Floats:
        ranks = np.asarray(probabilities, dtype=np.float64) * (self.total - 1)
        below, above = self.at(np.floor(ranks)), self.at(np.ceil(ranks))
        share, gap = ranks % 1, above - below
        # From the nearer value, so that rounding never carries the result past the other.
        return np.where(share < 0.5, below + gap * share, above - gap * (1 - share))
