"""The rows of one CSV file, with every cell held to its column's spelling."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import filterfalse
from typing import Any, NamedTuple

from gramian.data.csv_cells import PLAIN_NUMBER, Spelling, missing_words, trimmed
from gramian.data.csv_layout import AS_WRITTEN, FOR_SAMPLES, SAMPLE_ROWS, Layout
from gramian.data.csv_options import CsvOptions
from gramian.data.csv_queries import PaddingError, Query, UnreadableError, connected
from gramian.errors import DataError

# A batch is about 8 MB, but no shorter than one of DuckDB's vectors.
_BATCH_CELLS, _FEWEST_BATCH_ROWS, _MOST_BATCH_ROWS = 1 << 20, 1 << 11, 1 << 17
_EXPECTED = {
    "number": "a number like the others",
    "integer": "a whole number like the others",
    "logical": "TRUE or FALSE",
    "date": "a date like the others",
}


class Field(NamedTuple):
    name: str
    place: int
    spelling: Spelling


class Scan:
    """DuckDB parses plain numbers quickly, but stops at a padded "NA" or a line of spaces.

    So the quick scan goes as far as it can. From there on, a thorough one reads each cell as text.
    """

    def __init__(self, layout: Layout, fields: list[Field], options: CsvOptions) -> None:
        self._layout, self._fields, self._options = layout, fields, options
        self._width = len(layout.names)
        # In a file of one column, an empty row is how a missing value is written.
        self._skips_empty_rows = self._width > 1 and not options.keep_empty_rows
        self._rows_read = 0

    def batches(self) -> Iterator[Any]:
        with suppress(UnreadableError), closing(self._read(self._quick_query)) as batches:
            for batch in batches:
                if batch.column("irregular").null_count < batch.num_rows:
                    break
                self._rows_read += batch.num_rows
                yield self._values(batch)
            else:
                return
        try:
            yield from self._thorough_batches(padded=True)
        except PaddingError:
            yield from self._thorough_batches(padded=False)

    def _thorough_batches(self, *, padded: bool) -> Iterator[Any]:
        """Padding lets a line of spaces through, but DuckDB cannot pad if cells span lines."""
        for batch in self._read(partial(self._thorough_query, padded=padded)):
            if batch.column("irregular").null_count < batch.num_rows:
                raise self._refusal(batch.column("irregular").to_pylist())
            self._rows_read += batch.num_rows
            yield self._values(batch.filter(batch.column("kept")))

    def _values(self, batch: Any) -> Any:
        names = [field.name for field in self._fields]
        return batch.select(range(len(names))).rename_columns(names)

    def _read(self, compose: Callable[[Query], str]) -> Generator[Any]:
        query = Query()
        text = compose(query)
        rows = _BATCH_CELLS // max(len(self._fields), 1)
        rows = min(max(rows, _FEWEST_BATCH_ROWS), _MOST_BATCH_ROWS)
        with connected(self._layout.path) as connection:
            yield from connection.sql(text, params=query.values).to_arrow_reader(rows)

    def _quick_query(self, query: Query) -> str:
        types = ["VARCHAR"] * self._width
        values, faults = [], []
        for field in self._fields:
            if field.spelling == PLAIN_NUMBER:
                types[field.place] = "DOUBLE"
                values.append(f"c{field.place}")
            else:
                value, is_stray = self._conversion(query, field)
                values.append(value)
                faults.append(is_stray)
        if self._skips_empty_rows:
            # Only the other columns can tell whether such a row is empty.
            faults.append(" AND ".join(f"({value}) IS NULL" for value in values) or "true")
        nullstr = ["", *(["NA"] if self._options.nullstr is None else self._options.nullstr)]
        scan = self._layout.scan(query, types, nullstr=nullstr)
        irregular = f"CASE WHEN {' OR '.join(faults) or 'false'} THEN true END AS irregular"
        return f"SELECT {', '.join([*values, irregular])} FROM {scan}"

    def _thorough_query(self, query: Query, *, padded: bool) -> str:
        every_cell = ", ".join(f"c{place}" for place in range(self._width))
        is_filled = trimmed(query, f"concat({every_cell})") + " <> ''"
        last_named = max(
            (place for place, name in enumerate(self._layout.names) if name), default=0
        )
        is_short = f"c{last_named} IS NULL AND {is_filled} AND {not self._options.null_padding}"
        cases = [f"WHEN {is_short} THEN (-1, concat_ws(' ', {every_cell}))"]
        values = []
        for number, field in enumerate(self._fields):
            value, is_stray = self._conversion(query, field)
            values.append(value)
            cases.append(f"WHEN {is_stray} THEN ({number}, c{field.place})")
        values.append(f"CASE {' '.join(cases)} END::STRUCT(field INT, cell TEXT) AS irregular")
        values.append(f"{is_filled if self._skips_empty_rows else 'true'} AS kept")
        scan = self._layout.scan(
            query, ["VARCHAR"] * self._width, null_padding=padded, **AS_WRITTEN
        )
        return f"SELECT {', '.join(values)} FROM {scan} OFFSET {self._rows_read}"

    def _conversion(self, query: Query, field: Field) -> tuple[str, str]:
        """SQL for a field's value, and for whether its cell is neither a value nor missing."""
        cell = _present_cell(query, field.place, missing_words(field.spelling.kind, self._options))
        value = field.spelling.value(query, cell)
        return value, f"(({value}) IS NULL AND {cell} IS NOT NULL)"

    def _refusal(self, faults: list[dict[str, Any] | None]) -> DataError:
        row, fault = next((row, fault) for row, fault in enumerate(faults) if fault)
        where = f"In {self._layout.path}, row {self._rows_read + row + 1:,} below the header"
        if fault["field"] < 0:
            return DataError(
                f"{where} ({fault['cell']!r:.80}) has fewer cells than the header's {self._width}. "
                "Mend or remove it, or set the CSV option null_padding if its last cells are empty."
            )
        field = self._fields[fault["field"]]
        return DataError(
            f"{where} has {fault['cell']!r:.80} in the column {field.name!r}, which is not "
            f"{_EXPECTED[field.spelling.kind]}. Mend the cell, or set a CSV option: nullstr if it "
            "means missing, decimal_separator, thousands or dateformat for its spelling, or types "
            "to make the column 'text'."
        )


def first_values(layout: Layout, place: int, missing: list[str]) -> list[str]:
    """A column's first distinct cells that are not missing, however deep in the file they are."""
    cells = list(filterfalse(set(missing).__contains__, layout.cells(place)))
    if cells or not layout.sample:
        return cells
    query = Query()
    cell = _present_cell(query, place, missing)
    scan = layout.scan(query, ["VARCHAR"] * len(layout.names), **FOR_SAMPLES)
    text = f"SELECT {cell} AS cell FROM {scan} WHERE cell IS NOT NULL LIMIT {SAMPLE_ROWS}"
    with connected(layout.path) as connection:
        return list(dict.fromkeys(c for (c,) in connection.execute(text, query.values).fetchall()))


def _present_cell(query: Query, place: int, missing: list[str]) -> str:
    cell = trimmed(query, f"c{place}")
    # DuckDB would turn list_contains or IN into a join, which gives the rows in any order.
    return f"(CASE WHEN list_position({query.bind(missing)}, {cell}) IS NULL THEN {cell} END)"
