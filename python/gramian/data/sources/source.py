"""Rows that come in batches."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from gramian.data.table import require_table
from gramian.errors import DataError, FormulaError, StaleDataError
from gramian.progress import progress

Reader = Callable[[Sequence[str]], Iterable[Any]]
"""Given columns' names, yields tables that have at least those."""

INT96_UNIT = "us"
"""For Spark's and Hive's timestamps, which in Arrow's default of nanoseconds wrap after 2262."""

# 16 MB of float64: enough to outweigh what a batch costs in Python, and to keep threads busy.
_BATCH_CELLS = 1 << 21
_LEAST_BATCH_ROWS, _MOST_BATCH_ROWS = 1 << 12, 1 << 18

_END = object()


def batch_rows(columns: Sequence[str]) -> int:
    return min(max(_BATCH_CELLS // max(len(columns), 1), _LEAST_BATCH_ROWS), _MOST_BATCH_ROWS)


class Header(NamedTuple):
    """A source's columns."""

    names: tuple[str, ...]
    stored_index: tuple[str, ...] = ()
    """The columns that hold a pandas index. They can be read by name, but `.` leaves them out."""

    def among(self, wanted: Iterable[str]) -> list[str]:
        """Those that it has, in its order; or its first, since readers count rows by a column."""
        chosen = set(wanted)
        names = dict.fromkeys(self.names + self.stored_index)
        return [name for name in names if name in chosen] or list(self.names[:1])


class Source:
    is_distributed = False
    """Whether its batches are read and worked on by other machines."""

    def __init__(
        self,
        names: Iterable[str],
        reader: Reader,
        *,
        stored_index: Iterable[str] = (),
        can_read_again: bool = True,
        reads_ahead: bool = True,
        notices_changes: bool = False,
        keeps_order: bool = False,
        rows: int | None = None,
        label: str = "The source",
        notes: Sequence[str] = (),
        why_text: Callable[[str, str], str] | None = None,
    ) -> None:
        """`rows`, if it is known, is for the progress bar, and `label` for errors.

        `notes` say how it is read, and a reading may add to them.

        `why_text(column, complaint)` restates a complaint that a column is text, with the cause
        and the cure.
        """
        self.label, self.notes = label, notes
        self._why_text = why_text
        self.header = Header(tuple(names), tuple(stored_index))
        self.can_read_again = can_read_again
        self.needs_hashing = can_read_again and not notices_changes
        self.keeps_order = keeps_order
        self._reader = reader
        self._reads_ahead = reads_ahead
        self._rows = rows

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """The model knows that a column should be numbers, and the reader why it is not."""
        try:
            yield
        except (DataError, FormulaError) as error:
            if self._why_text and error.text_column is not None:
                error.args = (self._why_text(error.text_column, str(error)),)
            raise

    def read(self, columns: Sequence[str]) -> Generator[tuple[Any, int]]:
        """Each batch in turn, as its library's own table, with the number of its first row."""
        batches = _one_ahead if self._reads_ahead else _in_turn
        rows = 0
        with (
            progress("Reading", "rows", self._rows) as report,
            closing(batches(iter(self._reader(columns)))) as natives,
        ):
            for native in natives:
                yield native, rows
                report(rows := rows + count_rows(native, columns))

    def map_reduce[Part, Result](
        self,
        columns: Sequence[str],
        work: Callable[[Any, int], Part],
        merge: Callable[[list[Part]], Part],
        finish: Callable[[Part], Result],
        *,
        numbered: bool = False,
    ) -> Result | None:
        """One reading; None if it has no batches.

        `work(batch, first_row)` runs on each batch, `merge` on the results of consecutive ones, and
        `finish` on their total. All three pickle, and run where the batches are. Unless the
        work is `numbered`, it may use `first_row` only in its errors, and may be given 0.
        """
        total: list[Part] = []
        with closing(self.read(columns)) as batches:
            for batch in batches:
                part = work(*batch)
                total = [merge([*total, part]) if total else part]
        return finish(total[0]) if total else None

    def exchange[Result, Part](
        self,
        columns: Sequence[str],
        split: Callable[[Sequence[int], Any, int], list[Part]],
        work: Callable[[int, list[Part]], Result],
        buckets: int,
        *,
        numbered: bool = False,
    ) -> list[Result]:
        """Brings together the rows of each bucket, one bucket at a time.

        `split(buckets, batch, first_row)` gives a batch's part of each of those buckets, and
        `work(bucket, parts)` gets every batch's.
        """
        results = []
        for bucket in range(buckets):
            with closing(self.read(columns)) as batches:
                results.append(work(bucket, [split([bucket], *batch)[0] for batch in batches]))
        return results


def count_rows(native: Any, columns: Sequence[str]) -> int:
    table = require_table(native, "Each batch")
    if not table.rows and columns:
        table.column(columns[0])  # A dict has no length until then.
    return table.rows


def changed(sign: str) -> StaleDataError:
    return StaleDataError(f"the source has changed since it was first read ({sign}); fit it again")


def no_rows(source: Source | None = None) -> DataError:
    if source and source.can_read_again:
        return DataError(f"{source.label} has no rows to fit.")
    return DataError("The source has no rows to fit. If it is a stream, it may have been used up.")


def _in_turn(batches: Iterator[Any]) -> Generator[Any]:
    # Not `yield from`, which would close the caller's own generator along with this one.
    for batch in batches:  # noqa: UP028
        yield batch


def _one_ahead(batches: Iterator[Any]) -> Generator[Any]:
    """Reads the next batch on another thread, while the caller works on this one."""
    with ThreadPoolExecutor(1, thread_name_prefix="gramian-reader") as reader:
        upcoming = reader.submit(next, batches, _END)
        while (batch := upcoming.result()) is not _END:
            upcoming = reader.submit(next, batches, _END)
            yield batch
