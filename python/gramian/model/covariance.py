"""Which covariance a fit's standard errors, tests and intervals rest on."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from gramian import _core
from gramian.arguments import whole_number
from gramian.arrays import GroupCodes
from gramian.data.columns import Column
from gramian.data.table import Table
from gramian.data.vectors import Alignment
from gramian.model.side_columns import side_column
from gramian.text import counted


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
            way if isinstance(way, str) else str(getattr(way, "name", None) or f"clusters {number}")
            for number, way in enumerate(self.ways, start=1)
        ]

    def __repr__(self) -> str:
        return f"Cluster({', '.join(map(repr, self.labels))})"


@dataclass(frozen=True)
class NeweyWest:
    """A `vcov` for errors that may be correlated with those of nearby rows, in the rows' own order.

    The kernel is Bartlett's, with no prewhitening and no small-sample factor.
    """

    lags: int | None = None
    """How many rows apart. None takes Newey and West's rule, `floor(4 (n / 100)^(2/9))`."""

    def __post_init__(self) -> None:
        if self.lags is not None:
            whole_number("lags", self.lags, least=0)


Vcov: TypeAlias = Literal["classical", "HC0", "HC1", "HC2", "HC3"] | Cluster | NeweyWest

_NAMED = {
    "HC0": _core.Estimator.hc0,
    "HC1": _core.Estimator.hc1,
    "HC2": _core.Estimator.hc2,
    "HC3": _core.Estimator.hc3,
}
_CLUSTERED, _NEWEY_WEST = "clustered", "Newey-West"


class Request(NamedTuple):
    """A robust covariance that is yet to be computed."""

    estimator: _core.Estimator
    kind: str
    labels: list[str]
    """Of the ways of clustering."""

    clusters: list[GroupCodes]
    lags: int | None = 0

    def described(self, cluster_counts: Sequence[int] = ()) -> str:
        """What follows "Standard errors are"."""
        if self.kind == _CLUSTERED:
            ways = self.labels
            if cluster_counts:
                ways = [f"{way} ({n:,})" for way, n in zip(ways, cluster_counts, strict=True)]
            return "clustered by " + " and ".join(ways)
        if self.kind == _NEWEY_WEST:
            lags = "lags by its size" if self.lags is None else counted(self.lags, "lag")
            return f"Newey-West, with {lags}"
        return f"heteroskedasticity-consistent ({self.kind})"


def _named_request(name: str) -> Request:
    return Request(_NAMED[name], name, [], [])


class Robust(NamedTuple):
    core: _core.RobustCovariance
    kind: str
    """In a word: HC0 to HC3, clustered or Newey-West."""
    description: str
    """What follows "Standard errors are"."""

    request: Request | None = None
    """For another model of the same rows. A stored fit has none."""

    @staticmethod
    def restored(core: _core.RobustCovariance, description: str) -> "Robust":
        """A stored model does not state its kind, but each of HC0 to HC3 has one description."""
        by_description = {_named_request(name).described(): name for name in _NAMED}
        kind = _CLUSTERED if core.cluster_counts else by_description.get(description, _NEWEY_WEST)
        return Robust(core, kind, description)

    @property
    def allows_correlation(self) -> bool:
        return self.kind in (_CLUSTERED, _NEWEY_WEST)


def check_vcov(vcov: object) -> None:
    is_named = isinstance(vcov, str) and (vcov == "classical" or vcov in _NAMED)
    if not is_named and not isinstance(vcov, Cluster | NeweyWest):
        raise ValueError(
            "vcov must be 'classical', 'HC0', 'HC1', 'HC2', 'HC3', gm.Cluster(...) or "
            f"gm.NeweyWest(...), not {vcov!r}."
        )


def columns_named_by(vcov: Vcov) -> list[str]:
    return [way for way in vcov.ways if isinstance(way, str)] if isinstance(vcov, Cluster) else []


def group_codes(column: Column) -> GroupCodes:
    """A code from 0 for each distinct value, and a negative one where it is missing."""
    codes, levels, *_ = column.categories
    if len(levels) > len(codes):
        # Declared levels without rows would each take room in the core.
        codes = np.where(codes < 0, -1, np.unique(codes, return_inverse=True)[1])
    return codes.astype(np.int32, copy=False)


def request_for(vcov: Vcov, table: Table | None, alignment: Alignment) -> Request | None:
    """None for the classical covariance."""
    if isinstance(vcov, NeweyWest):
        return Request(_core.Estimator.newey_west, _NEWEY_WEST, [], [], vcov.lags)
    if isinstance(vcov, Cluster):
        codes = [group_codes(side_column(way, "Cluster", table, alignment)) for way in vcov.ways]
        return Request(_core.Estimator.cluster, _CLUSTERED, vcov.labels, codes)
    return None if vcov == "classical" else _named_request(vcov)


def default_lags(observations: Any) -> Any:
    return np.minimum(np.floor(4 * (observations / 100) ** (2 / 9)), observations - 1)


def compute(request: Request, fit: _core.Fit, source: "_core._Source", threads: int) -> Robust:
    lags = request.lags
    if lags is None:
        lags = int(default_lags(fit.statistics().observations))
    # The core refuses too many lags in its own words, if they fit its integers.
    lags = min(lags, sys.maxsize)
    core = _core.robust_covariance(fit, source, request.estimator, request.clusters, lags, threads)
    description = request._replace(lags=lags).described(core.cluster_counts)
    return Robust(core, request.kind, description, request)
