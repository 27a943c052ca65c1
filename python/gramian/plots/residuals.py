"""The rows that the diagnostic plots draw."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.formula.frame import Floats
from gramian.model.fitted import Fitted


@dataclass(frozen=True)
class Residuals:
    """Each array has one value for each of `positions`, which are rows of the input."""

    positions: NDArray[np.intp]
    fitted: Floats
    raw: Floats
    standardized: Floats
    leverage: Floats
    cooks_d: Floats
    counts: Floats | None
    index: Any

    @classmethod
    def of(cls, fit: Fitted) -> Self:
        """The rows that the fit used."""
        rows = fit.data.rows
        fitted, raw = fit.read_rows(["fitted", "residuals"])
        standardized, leverage, cooks_d = _core.influence(
            fit.core, rows.source, ["std_resid", "leverage", "cooks_d"], fit.threads
        )
        counts = None if fit.specification.weighting.frequency is None else rows.numbers(-1)
        positions = np.arange(rows.count)
        every = cls(positions, fitted, raw, standardized, leverage, cooks_d, counts, rows.index)
        return every.where(~np.isnan(raw))

    def __len__(self) -> int:
        return len(self.positions)

    def where(self, keep: NDArray[np.bool_]) -> Self:
        if keep.all():
            return self
        arrays = {name: a[keep] for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        return replace(self, **arrays)

    def names(self, chosen: NDArray[np.intp]) -> list[str]:
        """From the table's index, or else the positions, from 0."""
        positions = self.positions[chosen]
        if self.index is None:
            return list(map(str, positions))
        # As strings, pandas leaves the time off dates that have none.
        labels = self.index[positions]
        levels = [labels.get_level_values(level).astype(str) for level in range(labels.nlevels)]
        return [", ".join(map(str, parts)) for parts in zip(*levels, strict=True)]


def largest(values: Floats, count: int) -> NDArray[np.intp]:
    """The places of the largest values, largest first. Ties go to the earlier row, as in R."""
    count = min(count, len(values))
    if count == 0:
        return np.empty(0, np.intp)
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return places[np.argsort(-values[places], kind="stable")[:count]]
