"""A fitted source, in the shape that row passes expect of a table in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gramian import _core
from gramian.arrays import Floats
from gramian.data.columns import Column
from gramian.data.rows import Computed, Feed, Rows
from gramian.data.table import Table
from gramian.data.vectors import Alignment
from gramian.errors import DataError, StaleDataError
from gramian.formula.variables import NumericVariable, Variable
from gramian.model.formula_specification import (
    FormulaSpecification,
    effect_feeds,
    feed_for,
    origin_feed,
)
from gramian.sources.batch import BatchTable
from gramian.sources.findings import ColumnRecord, merged_findings
from gramian.sources.gathering import gathered
from gramian.sources.source import Source, changed
from gramian.sources.survey import Plan, Survey

_FeedOf = Callable[[BatchTable], Feed]


def require_unchanged(before: Mapping[str, ColumnRecord], now: Mapping[str, ColumnRecord]) -> None:
    for name in before.keys() & now.keys():
        if before[name].fingerprint != now[name].fingerprint:
            raise changed(f"the column {name!r} differs")


class Passes:
    """Reads a source again, and raises by the end if it is not what was fitted."""

    def __init__(self, source: Source, plan: Plan, survey: Survey) -> None:
        self._source = source
        self._plan = plan
        self._rows = survey.rows
        self._records = survey.records

    def tables(self, columns: Sequence[str] = ()) -> Iterator[BatchTable]:
        """Of some of the model's columns; by default all."""
        if not columns or (self._plan.hashes and not self._records.keys() >= set(columns)):
            # Only the model's own columns can show that another's rows are still in their order.
            columns = list(dict.fromkeys([*self._records, *columns]))
        checked = [name for name in columns if name in self._records]
        records: dict[str, ColumnRecord] = {}
        rows = 0
        for native in self._source.read(columns):
            table = BatchTable(native, self._plan.names, columns, rows)
            if (rows := rows + table.rows) > self._rows:
                raise changed("it has more rows")
            own = table.records(checked, hashed=self._plan.hashes)
            for name, record in own.items():
                if record.kind not in (None, self._records[name].kind):
                    raise changed(f"the column {name!r} has another type")
            records = merged_findings(records, own)
            yield table
        if rows < self._rows:
            raise changed("it has fewer rows")
        require_unchanged(self._records, records)

    def whole_table(self) -> Table:
        """Each column that is asked for takes a pass, and is then held."""
        return Table(self._plan.names, self._whole_column, Alignment.of("the source", self._rows))

    def rows(self, specification: FormulaSpecification, whole: Table) -> Rows:
        feeds: list[Feed] = [self.feed(variable) for variable in specification.variables.values()]
        feeds += effect_feeds(specification.terms, whole)
        for place, name in enumerate(specification.weighting.names):
            feeds.append(self._streamed(1, [name], partial(self._plan.side_input, place)))
        origins = [
            self._streamed(1, [name], partial(origin_feed, name)) for name in specification.origins
        ]
        return SourceRows(feeds, self._rows, origins=origins, tables=self.tables)

    def feed(self, variable: Variable) -> Feed:
        count = len(variable.suffixes) if isinstance(variable, NumericVariable) else 1
        return self._streamed(count, variable.columns, partial(feed_for, variable))

    def _whole_column(self, position: int) -> Column:
        name = self._plan.names[position]
        return gathered(name, self.tables([name]), self._rows)

    def _streamed(self, count: int, columns: Sequence[str], feed_of: _FeedOf) -> "Streamed":
        def evaluate(start: int, stop: int) -> list[Floats]:
            values = np.empty((count, self._rows))
            for table in self.tables(columns):
                feed, end = feed_of(table), table.first_row + table.rows
                values[:, table.first_row : end] = (
                    feed.evaluate(0, table.rows)
                    if isinstance(feed, Computed)
                    else feed.to_float64()
                )
            return list(values[:, start:stop])

        return Streamed(count, evaluate, feed_of=feed_of)


@dataclass(frozen=True, slots=True)
class Streamed(Computed):
    """A feed that each batch of the source makes for itself. `evaluate` takes a whole pass."""

    feed_of: _FeedOf = field(kw_only=True)


@dataclass(slots=True)
class SourceRows(Rows):
    """Feeds of whole columns, such as residuals, may stand beside the streamed ones."""

    tables: Callable[[], Iterator[BatchTable]] = field(kw_only=True)

    @property
    def is_held(self) -> bool:
        return False

    @property
    def source(self) -> "_core._Source":
        return self._batches

    def _batches(self) -> Iterator[list[_core.Columns]]:
        try:
            for table in self.tables():
                feeds = [_share(feed, table) for feed in self.feeds]
                origins = [_share(feed, table) for feed in self.origins]
                source = Rows(feeds, table.rows, origins=origins).source
                yield from map(list, source() if callable(source) else [source])
        except StaleDataError:
            raise
        except DataError as error:
            # These rows passed every check before.
            raise changed(str(error).rstrip(".")) from error


def _share(feed: Feed, table: BatchTable) -> Feed:
    first = table.first_row
    if isinstance(feed, Streamed):
        return feed.feed_of(table)
    if isinstance(feed, Computed):
        return Computed(feed.count, lambda start, stop: feed.evaluate(first + start, first + stop))
    return feed.slice(first, first + table.rows)
