"""Rows that come in batches."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from gramian.data.table import require_table
from gramian.errors import DataError, StaleDataError
from gramian.progress import progress
from gramian.sources.survey import Plan, Survey

Reader = Callable[[Sequence[str]], Iterable[Any]]
"""Given columns' names, yields tables that have at least those."""

# 16 MB of float64: enough to outweigh what a batch costs in Python, and to keep threads busy.
_BATCH_CELLS = 1 << 21
_LEAST_BATCH_ROWS, _MOST_BATCH_ROWS = 1 << 12, 1 << 18

_END = object()


def batch_rows(columns: Sequence[str]) -> int:
    return min(max(_BATCH_CELLS // max(len(columns), 1), _LEAST_BATCH_ROWS), _MOST_BATCH_ROWS)


class Source:
    def __init__(
        self,
        names: Iterable[str],
        reader: Reader,
        *,
        can_read_again: bool = True,
        reads_ahead: bool = True,
        notices_changes: bool = False,
        rows: int | None = None,
    ) -> None:
        """`rows`, if it is known, is for the progress bar."""
        self.names = tuple(names)
        self.can_read_again = can_read_again
        self.needs_hashing = can_read_again and not notices_changes
        self._reader = reader
        self._reads_ahead = reads_ahead
        self._rows = rows

    def read(self, columns: Sequence[str]) -> Generator[Any]:
        """Each batch in turn, as its library's own table."""
        batches = _one_ahead if self._reads_ahead else _in_turn
        rows = 0
        with (
            progress("Reading", "rows", self._rows) as report,
            closing(batches(iter(self._reader(columns)))) as natives,
        ):
            for native in natives:
                yield native
                table = require_table(native, "Each batch")
                if not table.rows and columns:
                    table.column(columns[0])  # A dict has no length until then.
                report(rows := rows + table.rows)

    def survey(self, plan: Plan) -> Survey:
        total: Survey | None = None
        with closing(self.read(plan.columns)) as natives:
            for native in natives:
                survey = plan.survey(native, total.rows if total else 0)
                total = total.merged(survey) if total else survey
        if total is None:
            raise no_rows()
        return total


def changed(sign: str) -> StaleDataError:
    return StaleDataError(
        "the source has changed since it was first read, or gives its rows in another order "
        f"({sign}); fit it again"
    )


def no_rows() -> DataError:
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
