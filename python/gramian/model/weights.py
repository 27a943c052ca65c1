"""The inputs that follow a model's own columns: what screens its rows, and its weights."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from gramian.arrays import Flags, GroupCodes
from gramian.data.rows import Feed, feed_of, zeros
from gramian.data.table import Table
from gramian.data.vectors import Alignment
from gramian.model.covariance import Request, Vcov, columns_named_by, request_for
from gramian.model.side_columns import side_numbers


class Weighting(NamedTuple):
    """What a model remembers of them."""

    precision: str | None = None
    """The name of the precision weights, if there are any."""

    frequency: str | None = None
    precision_is_column: bool = False
    screens: tuple[str, ...] = ()
    """Inputs that only drop the rows where they are missing."""

    @property
    def names(self) -> list[str]:
        weights = [name for name in (self.precision, self.frequency) if name is not None]
        return [*self.screens, *weights]

    def positions(self, first: int) -> tuple[int | None, int | None]:
        """Of the two kinds of weights among the inputs, given where these inputs start."""
        first += len(self.screens)
        return (
            None if self.precision is None else first,
            None if self.frequency is None else first + (self.precision is not None),
        )


_UNWEIGHTED = Weighting()


class Extras(NamedTuple):
    """As the caller gave them. A kind of weights is None, a column's name or a vector."""

    precision: Any = None
    frequency: Any = None
    vcov: Vcov = "classical"
    keys: Mapping[str, GroupCodes] = {}
    """The codes of the keys that group the rows, by name."""

    key_columns: Sequence[str] = ()

    @property
    def not_predictors(self) -> list[str]:
        """The columns that `.` leaves out. The covariance has no say in the model."""
        named = [given for given in (self.precision, self.frequency) if isinstance(given, str)]
        return [*named, *self.key_columns]

    @property
    def column_names(self) -> list[str]:
        return [*self.not_predictors, *columns_named_by(self.vcov)]

    def read(
        self, table: Table | None, alignment: Alignment
    ) -> tuple[Weighting, list[Feed], Request | None]:
        unweighted = self.precision is None and self.frequency is None
        if unweighted and self.vcov == "classical" and not self.keys:
            return _UNWEIGHTED, [], None
        request = request_for(self.vcov, table, alignment)
        of_keys = ((name, codes < 0) for name, codes in self.keys.items())
        screens = _gaps(chain(of_keys, request.gaps() if request else ()))
        feeds: list[Feed] = [zeros(len(missing), missing) for missing in screens.values()]
        names: list[str | None] = []
        for argument, given in (("weights", self.precision), ("freq_weights", self.frequency)):
            names.append(None if given is None else given if isinstance(given, str) else argument)
            if given is not None:
                feeds.append(feed_of(side_numbers(given, argument, table, alignment)))
        weighting = Weighting(names[0], names[1], isinstance(self.precision, str), tuple(screens))
        return weighting, feeds, request


def _gaps(named: Iterable[tuple[str, Flags]]) -> dict[str, Flags]:
    """Where keys and a covariance's columns are missing, which drops rows as any column would."""
    gaps: dict[str, Flags] = {}
    for name, missing in named:
        if missing.any():
            # Different vectors may have one name.
            gaps[name] = missing | gaps.get(name, False)
    return gaps
