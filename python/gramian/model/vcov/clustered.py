"""Covariances for errors that are correlated within clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gramian import _core
from gramian.arrays import Flags
from gramian.data.rows import Key, Rows, Vector
from gramian.model.vcov.protocol import Vcov, label_of


class Cluster:
    """A `vcov` for errors that may be correlated within clusters, in one way or two.

    Tests take t with one less than the fewest clusters as its degrees of freedom.

    Args:
        first: A column's name, or a vector with a label for each row.
        second: Another way of clustering, such as year beside firm.
    """

    def __init__(self, first: Any, second: Any = None) -> None:
        self.ways = (first,) if second is None else (first, second)
        """The one or two ways, as they were given."""

    @property
    def labels(self) -> list[str]:
        """What summaries call each way of clustering."""
        return [
            label_of(way, f"clusters {number}") for number, way in enumerate(self.ways, start=1)
        ]

    def __repr__(self) -> str:
        return f"Cluster({', '.join(map(repr, self.labels))})"


@dataclass(frozen=True)
class Clustered(Vcov):
    labels: Sequence[str]
    given: Sequence[Any]
    ways: Sequence[Key] = ()

    @property
    def kind(self) -> str:
        return "clustered"

    def columns(self) -> Sequence[str]:
        return [way for way in self.given if isinstance(way, str)]

    def on(self, rows: Rows) -> Self:
        return replace(self, given=(), ways=[rows.key(way, "Cluster") for way in self.given])

    def gaps(self) -> Iterable[tuple[str, Flags]]:
        pairs = zip(self.labels, self.vectors(), strict=True)
        return [(label, codes < 0) for label, codes in pairs if isinstance(codes, np.ndarray)]

    def keys(self) -> Sequence[Key]:
        return self.ways

    def vectors(self) -> Sequence[Vector]:
        return [way.codes for way in self.ways]

    def arguments(self, vectors: Sequence[NDArray[Any]] | None = None) -> _core._RobustArguments:
        codes = [own.astype(np.int32, copy=False) for own in vectors or ()]
        return _core.Estimator.cluster, codes, 0, np.empty(0), np.empty(0, np.int32)

    def describe(self, computed: _core.RobustCovariance | None = None) -> str:
        ways = self.labels
        if computed:
            ways = [f"{way} ({n:,})" for way, n in zip(ways, computed.cluster_counts, strict=True)]
        return "clustered by " + " and ".join(ways)
