"""Whether files have changed, from what the file system says of them."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gramian.data.sources.source import Reader, changed

# The coarsest clock of a common file system. A second write within one tick may leave no trace.
_TICK_NANOSECONDS = 2 * 10**9


class Stamps:
    """The timestamps and sizes that files had when they were opened."""

    def __init__(self, paths: Sequence[str]) -> None:
        latest = time.time_ns() - _TICK_NANOSECONDS
        self._stamps = {path: _stamp(path) for path in paths}
        # A file that was written within the last tick could be written again unnoticed.
        self.are_reliable = all(s and max(s[:2]) < latest for s in self._stamps.values())

    def guarding(self, reader: Reader) -> Reader:
        """`reader`, made to raise if a file has changed before or during a pass."""

        def batches(columns: Sequence[str]) -> Iterator[Any]:
            self._check()
            return checked_after(reader(columns))

        def checked_after(tables: Iterable[Any]) -> Iterator[Any]:
            yield from tables
            self._check()

        return batches

    def _check(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise changed(f"{path!r} was written to or removed")


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
