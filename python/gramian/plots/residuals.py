"""The rows that the diagnostic plots draw."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gramian.arrays import Flags, Floats
from gramian.inference.deletion import deletion_measures
from gramian.inference.observations import Observations
from gramian.model.results import Results

_SAMPLED = 1000


@dataclass(frozen=True)
class Residuals:
    """Each field has a value for each row."""

    positions: NDArray[np.intp]
    fitted: Floats
    raw: Floats
    standardized: Floats
    leverage: Floats
    cooks_d: Floats
    counts: Floats | None
    index: Any
    """The table's own, or else the positions."""

    @classmethod
    def of(cls, fit: Results) -> Self:
        """The rows that the fit used."""
        observations = Observations(fit, ["fitted", "residuals"])
        used = observations.used
        measures = deletion_measures(fit, ["std_resid", "leverage", "cooks_d"])
        standardized, leverage, cooks_d = (values[used] for values in measures)
        fitted, raw = observations.statistics.values()
        positions, index = np.arange(fit.frame.rows.count)[used], observations.index()
        return cls(
            positions, fitted, raw, standardized, leverage, cooks_d, observations.counts, index
        )

    def __len__(self) -> int:
        return len(self.raw)

    def where(self, keep: Flags) -> Self:
        if keep.all():
            return self
        return replace(self, **{name: v[keep] for name, v in vars(self).items() if v is not None})

    def names(self, chosen: NDArray[np.intp]) -> list[str]:
        return row_names(self.index, chosen)


def row_names(index: Any, chosen: NDArray[np.intp]) -> list[str]:
    # As strings, pandas leaves the time off dates that have none.
    labels = index[chosen]
    levels = [labels.get_level_values(level).astype(str) for level in range(labels.nlevels)]
    return [", ".join(map(str, parts)) for parts in zip(*levels, strict=True)]


def largest(values: Floats, count: int) -> NDArray[np.intp]:
    """The places of the largest values, largest first. Ties go to the earlier row, as in R."""
    count = min(count, len(values))
    if count == 0:
        return np.empty(0, np.intp)
    # A sample's own largest rule out nearly all of the values, without a copy of them.
    sample = values[:: max(len(values) // (_SAMPLED * count), 1)]
    places = np.flatnonzero(values >= np.partition(sample, -count)[-count])
    return places[np.argsort(-values[places], kind="stable")[:count]]
