"""A source whose rows may have been written from pandas, along with their index."""

from collections.abc import Iterable
from typing import Any

from gramian.sources.source import Reader, Source


class IndexedSource(Source):
    """The reader also gives the `index_names`. They are not in `names`, so `.` leaves them out."""

    def __init__(
        self, names: Iterable[str], index_names: Iterable[str], reader: Reader, **options: Any
    ) -> None:
        super().__init__(names, reader, **options)
        self.index_names = tuple(index_names)
