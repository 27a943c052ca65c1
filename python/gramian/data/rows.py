"""The inputs of a pass over the rows."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from gramian import _core
from gramian.arrays import Floats, Mask
from gramian.data import outputs
from gramian.data.columns import NumberColumn
from gramian.errors import DataError, InfiniteValueError

if TYPE_CHECKING:
    import pandas as pd

_Result = TypeVar("_Result")

# Computed columns are made this many cells at a time: 8 MB, which a large cache holds.
_BATCH_CELLS = 1 << 20
_LEAST_BATCH_ROWS = 1 << 14


@dataclass(frozen=True, slots=True)
class Computed:
    """Columns that exist only a batch at a time."""

    count: int
    evaluate: Callable[[int, int], list[Floats]]
    check: Callable[[int, int], None] | None = None
    """Raises for an infinite value, with more to say of its cause than the core has."""


Feed: TypeAlias = _core.Columns | Computed


def feed_of(column: NumberColumn) -> Feed:
    return column.in_place or Computed(1, lambda start, stop: [column.numbers(start, stop)])


def zeros(rows: int, missing: Mask = None) -> _core.Columns:
    """An input that takes no memory. In no term, all it does is drop the `missing` rows."""
    return _core.Columns.from_array(np.broadcast_to(0.0, rows), missing)


def numbers_of(feed: Feed, rows: int) -> Floats:
    return feed.evaluate(0, rows)[0] if isinstance(feed, Computed) else feed.to_float64()


@dataclass(slots=True)
class Rows:
    """One feed after another, they are the inputs of a design."""

    feeds: Sequence[Feed]
    count: int
    index: Any = None
    """Their pandas index, if they have one."""

    least_batch_rows: int = _LEAST_BATCH_ROWS

    origins: Sequence[Feed] = ()
    """Columns that predictors are computed from, for the core to see how they were rounded."""

    @property
    def is_held(self) -> bool:
        """Whether they are in memory, so that a value for each would be no great cost."""
        return True

    @property
    def source(self) -> "_core._Source":
        for feed in self.feeds:
            if isinstance(feed, Computed):
                return self._batches
        return self.feeds  # type: ignore[return-value]

    def _batches(self) -> Iterator[list[_core.Columns]]:
        computed = sum(feed.count for feed in self.feeds if isinstance(feed, Computed))
        step = max(_BATCH_CELLS // computed, self.least_batch_rows, _LEAST_BATCH_ROWS)
        for start in range(0, self.count, step):
            stop = min(start + step, self.count)
            batch: list[_core.Columns] = []
            for feed in (*self.feeds, *self.origins):
                if isinstance(feed, Computed):
                    batch += map(_core.Columns.from_array, feed.evaluate(start, stop))
                else:
                    batch.append(feed.slice(start, stop))
            yield batch

    def labels(self) -> "pd.Index[Any]":
        """Their pandas index, or else their numbers. Renaming it leaves the caller's alone."""
        return outputs.numbered(self.count) if self.index is None else self.index.view()

    def numbers(self, position: int) -> Floats:
        """All the rows of a feed that is one column."""
        return numbers_of(self.feeds[position], self.count)

    def replacing(self, input: int, feed: Feed) -> "Rows":
        """With another feed in place of the one that holds this input."""
        feeds = list(self.feeds)
        feeds[self._feed_of(input)] = feed
        return replace(self, feeds=feeds)

    def _feed_of(self, input: int) -> int:
        return bisect_right(list(accumulate(feed.count for feed in self.feeds)), input)

    def run(self, work: Callable[["_core._Source"], _Result]) -> _Result:
        """Give these rows to the core. An infinity that was computed gets its cause named."""
        try:
            return work(self.source)
        except InfiniteValueError as error:
            infinity = error
        feed = self.feeds[self._feed_of(infinity.input)]
        if isinstance(feed, Computed) and feed.check is not None:
            feed.check(infinity.row, infinity.row + 1)
        raise DataError(str(infinity))
