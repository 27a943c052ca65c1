"""CSV files as a stream of Arrow batches. DuckDB decodes them and finds their dialect."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial, reduce
from os import PathLike, fspath
from typing import Any

from gramian.data.csv_cells import TEXT, Spelling, missing_words, spelling_of
from gramian.data.csv_layout import Layout, find_layout
from gramian.data.csv_options import CsvOptions
from gramian.data.csv_scan import Field, Scan, first_values
from gramian.errors import DataError
from gramian.extras import import_extra
from gramian.text import no_column


class CsvFiles:
    """The files may differ in dialect and in the order of columns, but a column has one type."""

    def __init__(self, paths: list[str], options: CsvOptions, marks_utc: bool) -> None:
        self._paths = paths
        self._marks_utc = marks_utc
        self._options = options
        # A layout holds a sample, and there may be thousands of files.
        self._layout = lru_cache(2)(partial(find_layout, options=options))
        self._fields: dict[tuple[str, str], Field] = {}
        self._first_spellings: dict[str, Spelling] = {}
        self.names = [name for name in self._layout(paths[0]).names if name]
        """Those of the first file. A column with no name, such as pandas' index, is left out."""
        for name in options.types:
            _place_of(name, self._layout(paths[0]))

    def batches(self, columns: Sequence[str]) -> Iterator[Any]:
        """These columns of every row, in the order of the files, as `pyarrow.RecordBatch`es."""
        for path in self._paths:
            fields = self._fields_in(path, columns)
            zoned = [own.name for own in fields if own.spelling.has_offset and self._marks_utc]
            for batch in Scan(self._layout(path), fields, self._options).batches():
                yield reduce(_in_utc, zoned, batch)

    def _fields_in(self, path: str, columns: Sequence[str]) -> list[Field]:
        layout = self._layout(path)
        decimal_commas = cache(layout.has_decimal_commas)
        for name in columns:
            if (path, name) not in self._fields:
                place = _place_of(name, layout)
                cells = self._values(layout, name)
                first = self._first_spellings.get(name)
                own = (
                    TEXT
                    if first == TEXT
                    else spelling_of(cells, name, self._options, decimal_commas)
                )
                if first is None:
                    first = own if cells else self._later_spelling(name, own)
                    self._first_spellings[name] = first
                spelling = own if own.kind == first.kind else first
                self._fields[path, name] = Field(name, place, spelling)
        return [self._fields[path, name] for name in columns]

    def _later_spelling(self, name: str, otherwise: Spelling) -> Spelling:
        """Of a column that is all missing in the first file."""
        for layout in map(self._layout, self._paths[1:]):
            if cells := self._values(layout, name):
                return spelling_of(cells, name, self._options, layout.has_decimal_commas)
        return otherwise

    def _values(self, layout: Layout, name: str) -> list[str]:
        return first_values(layout, _place_of(name, layout), missing_words("number", self._options))


def read_csv(
    paths: Sequence[str | PathLike[str]],
    options: Mapping[str, Any] | None = None,
    *,
    marks_utc: bool = False,
) -> CsvFiles:
    """Look at the first file's header. `options` are explicit options of the reader.

    Times with an offset are converted to UTC. If it `marks_utc`, they have that as their zone.
    """
    import_extra("pyarrow", "files")
    return CsvFiles([fspath(path) for path in paths], CsvOptions.of(options), marks_utc)


def _in_utc(batch: Any, name: str) -> Any:
    import pyarrow as pa

    times = batch.column(name)
    marked = times.cast(pa.timestamp(times.type.unit, "UTC"))
    return batch.set_column(batch.schema.names.index(name), name, marked)


def _place_of(name: str, layout: Layout) -> int:
    if name not in layout.names:
        raise DataError(no_column(layout.path, name, layout.names))
    if layout.names.count(name) > 1:
        raise DataError(f"{layout.path} has more than one column named {name!r}.")
    return layout.names.index(name)
