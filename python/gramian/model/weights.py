"""Vectors that go beside a model's columns: the two kinds of weights, for instance."""

from typing import Any, NamedTuple

from gramian.data.columns import Column, NumberColumn
from gramian.data.rows import Feed, feed_of
from gramian.data.table import Table, as_table
from gramian.data.vectors import Alignment, as_column, require_numbers
from gramian.errors import DataError


def side_column(given: Any, argument: str, table: Table | None, alignment: Alignment) -> Column:
    """`given` is the name of a column of `table`, or a vector."""
    if isinstance(given, str):
        if table is None:
            raise DataError(f"{argument}={given!r} names a column, but there is no table of them.")
        return table.column(given)
    own_table = as_table(given, argument)
    if own_table is None:
        column = as_column(given, argument)
    elif len(own_table.names) == 1:
        column = own_table.column(own_table.names[0])
    else:
        raise DataError(f"{argument} must be one column, but has {len(own_table.names)}.")
    alignment.add(argument, column.rows, given)
    return column


def side_numbers(
    given: Any, argument: str, table: Table | None, alignment: Alignment
) -> NumberColumn:
    name = given if isinstance(given, str) else argument
    return require_numbers(side_column(given, argument, table, alignment), name)


class Weighting(NamedTuple):
    """What a model remembers of its weights. They are the last of its inputs."""

    precision: str | None = None
    """The name of the precision weights, if there are any."""

    frequency: str | None = None
    precision_is_column: bool = False

    @property
    def names(self) -> list[str]:
        return [name for name in (self.precision, self.frequency) if name is not None]

    def positions(self, first: int) -> tuple[int | None, int | None]:
        """Among the inputs, given where they start."""
        return (
            None if self.precision is None else first,
            None if self.frequency is None else first + (self.precision is not None),
        )


_UNWEIGHTED = Weighting()


class Weights(NamedTuple):
    """As the caller gave them: None, a column's name or a vector."""

    precision: Any
    frequency: Any

    @property
    def column_names(self) -> list[str]:
        return [given for given in self if isinstance(given, str)]

    def read(self, table: Table | None, alignment: Alignment) -> tuple[Weighting, list[Feed]]:
        if self.precision is None and self.frequency is None:
            return _UNWEIGHTED, []
        names: list[str | None] = []
        feeds = []
        for argument, given in zip(("weights", "freq_weights"), self, strict=True):
            names.append(None if given is None else given if isinstance(given, str) else argument)
            if given is not None:
                feeds.append(feed_of(side_numbers(given, argument, table, alignment)))
        return Weighting(names[0], names[1], isinstance(self.precision, str)), feeds
