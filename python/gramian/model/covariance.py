"""Which covariance a fit's standard errors, tests and intervals rest on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from gramian import _core
from gramian.arguments import whole_number
from gramian.arrays import Flags, Floats, GroupCodes
from gramian.data.columns import Column
from gramian.data.table import Table
from gramian.data.vectors import Alignment
from gramian.errors import DataError
from gramian.model.periods import periods_of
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
        return [_label(way, f"clusters {number}") for number, way in enumerate(self.ways, start=1)]

    def __repr__(self) -> str:
        return f"Cluster({', '.join(map(repr, self.labels))})"


@dataclass(frozen=True, repr=False)
class NeweyWest:
    """A `vcov` for errors that may be correlated with those of the same unit at nearby times.

    The kernel is Bartlett's, with no prewhitening and no small-sample factor.
    """

    lags: int | None = None
    """How many periods apart. None takes Newey and West's rule, `floor(4 (T / 100)^(2/9))`."""

    time: Any = None
    """A column's name or a vector. Numbers are periods as they stand, so a gap counts; dates count
    in their own step, such as a month. By default, the rows' order. Fixed effects require it."""

    unit: Any = None
    """A column's name or a vector, such as the firm. By default, the rows are one series."""

    def __post_init__(self) -> None:
        if self.lags is not None:
            whole_number("lags", self.lags, least=0)

    def __repr__(self) -> str:
        keys = {"time": self.time, "unit": self.unit}
        given = [f", {role}={_label(key, role)!r}" for role, key in keys.items() if key is not None]
        return f"NeweyWest(lags={self.lags}{''.join(given)})"


def _label(given: Any, unnamed: str) -> str:
    return given if isinstance(given, str) else str(getattr(given, "name", None) or unnamed)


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
    clusters: tuple[tuple[str, GroupCodes], ...] = ()
    """Like `time` and `unit`, each way comes with its label."""

    lags: int | None = 0
    time: tuple[str, Floats] | None = None
    unit: tuple[str, GroupCodes] | None = None

    def for_core(self) -> "_core._RobustArguments":
        return (
            self.estimator,
            [codes for _, codes in self.clusters],
            # The core refuses too many lags in its own words, if they fit its integers.
            self.lags and min(self.lags, 2**62),
            self.time[1] if self.time else np.empty(0),
            self.unit[1] if self.unit else np.empty(0, np.int32),
        )

    def gaps(self) -> Iterator[tuple[str, Flags]]:
        """Where each of its columns is missing."""
        for label, codes in filter(None, [*self.clusters, self.unit]):
            yield label, codes < 0
        if self.time:
            yield self.time[0], np.isnan(self.time[1])

    def described(self, computed: _core.RobustCovariance | None = None) -> str:
        """What follows "Standard errors are"."""
        if self.kind == _CLUSTERED:
            ways = [label for label, _ in self.clusters]
            if computed:
                ways = [f"{w} ({n:,})" for w, n in zip(ways, computed.cluster_counts, strict=True)]
            return "clustered by " + " and ".join(ways)
        if self.kind == _NEWEY_WEST:
            lags = computed.lags if computed else self.lags
            words = "lags by its size" if lags is None else counted(lags, "lag")
            words += f" of {self.time[0]}" if self.time else ""
            words += f" within {self.unit[0]}" if self.unit else ""
            return f"Newey-West, with {words}"
        return f"heteroskedasticity-consistent ({self.kind})"


def _named_request(name: str) -> Request:
    return Request(_NAMED[name], name)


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
    if isinstance(vcov, str):
        return []
    given = vcov.ways if isinstance(vcov, Cluster) else (vcov.unit, vcov.time)
    return [name for name in given if isinstance(name, str)]


def group_codes(column: Column) -> GroupCodes:
    """A code from 0 for each distinct value, and a negative one where it is missing."""
    codes, levels, *_ = column.categories
    if len(levels) > len(codes):
        # Declared levels without rows would each take room in the core.
        codes = np.where(codes < 0, -1, np.unique(codes, return_inverse=True)[1])
    return codes.astype(np.int32, copy=False)


def request_for(vcov: Vcov, table: Table | None, alignment: Alignment) -> Request | None:
    """None for the classical covariance."""

    def coded(given: Any, argument: str) -> GroupCodes:
        return group_codes(side_column(given, argument, table, alignment))

    if isinstance(vcov, NeweyWest):
        time = unit = None
        if vcov.time is not None:
            label = _label(vcov.time, "time")
            time = label, periods_of(side_column(vcov.time, "time", table, alignment), label)
        if vcov.unit is not None:
            unit = _label(vcov.unit, "unit"), coded(vcov.unit, "unit")
        return Request(_core.Estimator.newey_west, _NEWEY_WEST, (), vcov.lags, time, unit)
    if isinstance(vcov, Cluster):
        ways = zip(vcov.labels, [coded(way, "Cluster") for way in vcov.ways], strict=True)
        return Request(_core.Estimator.cluster, _CLUSTERED, tuple(ways))
    return None if vcov == "classical" else _named_request(vcov)


def compute(request: Request, fit: _core.Fit, source: "_core._Source", threads: int) -> Robust:
    if request.kind == _NEWEY_WEST and request.time is None and fit.statistics().absorbed:
        raise DataError(
            "With fixed effects, Newey-West needs each row's time, since a panel's rows are not "
            'one series in order: gm.NeweyWest(lags, time="year", unit="firm").'
        )
    core = _core.robust_covariance(fit, source, request.for_core(), threads)
    return Robust(core, request.kind, request.described(core), request)
