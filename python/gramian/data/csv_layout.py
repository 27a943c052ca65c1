"""Where a CSV file's table is: its dialect, its header, and a sample of its rows."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import Any

from gramian.data.csv_cells import is_number, proven_marks
from gramian.data.csv_options import CsvOptions
from gramian.data.csv_queries import Query, connected
from gramian.errors import DataError

type Row = Sequence[str | None]
"""Cells as they were written, and None beyond the row's end."""

# The sample only proposes types. Every later cell is held to them.
SAMPLE_ROWS = 1000
_MOST_TITLE_LINES = 50
_DELIMITERS = set(",;\t|")
# A header may be longer than the rows from which DuckDB counts the columns.
_SPARE_COLUMNS = 16
# Even a query for one row fills a buffer, by default of 32 MB. A scan keeps that, since threads
# that share a smaller one fail more often on cells that are long or span lines.
_SMALL_BUFFER = {"buffer_size": 1 << 22, "max_line_size": 2_000_000}


@dataclass(frozen=True)
class Layout:
    path: str
    dialect: dict[str, Any]
    """With `skip` at the first row of data."""

    names: list[str]
    """One for each cell of the header; empty where it is."""

    sample: list[Row]

    def cells(self, place: int) -> list[str]:
        """The distinct cells of one column of the sample."""
        return list(dict.fromkeys([(row[place] or "").strip() for row in self.sample]))

    def has_decimal_commas(self) -> bool:
        """Whether some columns can only be read so, and none can only be read with points."""
        if self.dialect["delim"] == ",":
            return False
        return proven_marks(map(self.cells, range(len(self.names)))) == {","}

    def scan(self, query: Query, types: Sequence[str], **arguments: Any) -> str:
        return _scan(query, self.path, types, self.dialect | arguments)


AS_WRITTEN = {"nullstr": "\n", "allow_quoted_nulls": False}
"""Arguments under which only a cell beyond its row's end is NULL."""

FOR_SAMPLES = AS_WRITTEN | {"null_padding": True, "parallel": False, "strict_mode": False}
"""These get past any row, and so may lose some. Without `parallel`, an open quote ends the file."""


def find_layout(path: str, options: CsvOptions) -> Layout:
    if not os.stat(path).st_size:
        raise DataError(f"{path} is empty, or is not a regular file.")
    with connected(path) as connection:
        _require_whole_zstd(path, options)
        dialect, width = _sniff(connection, path, options)

        def rows_from(line: int, count: int) -> list[Row]:
            query = Query()
            arguments = dialect | FOR_SAMPLES | _SMALL_BUFFER | {"skip": line}
            scan = _scan(query, path, ["VARCHAR"] * (width + _SPARE_COLUMNS), arguments)
            return list(connection.execute(f"FROM {scan} LIMIT {count}", query.values).fetchall())

        line = options.skip or 0
        sample = rows_from(line, SAMPLE_ROWS)
        if all(_end(row) < 0 for row in sample):
            raise DataError(f"{path} has no rows.")
        if options.delim is None and options.skip is None:
            _refuse_hidden_delimiter(path, sample, dialect["delim"])
        if options.header:
            place = _header_place(path, sample, options)
            header, sample = sample[place], sample[place + 1 :]
            # Blank lines count towards `skip` but yield no row, so the header's line is sought.
            line += place
            while place and rows_from(line, 1) not in ([header], []):
                line += 1
            line += 1
            while rows_from(line, 1) == [header]:
                line += 1
            names = [cell.strip() for cell in header if cell is not None]
        else:
            names = [f"column{place}" for place in range(width)]
    if len(names) == 1 and options.delim is None and set(names[0]) & _DELIMITERS:
        raise DataError(
            f"{path} reads as the one column {names[0]!r:.80}, as a stray quote or rows of unequal "
            "length would make it. Set the CSV option delim."
        )
    if options.names is not None:
        if len(options.names) != len(names):
            raise DataError(f"{path} has {len(names)} columns, for {len(options.names)} names.")
        names = options.names
    return Layout(path, dialect | {"skip": line}, names, sample)


def _refuse_hidden_delimiter(path: str, rows: list[Row], delimiter: str) -> None:
    """DuckDB goes by the first line. Told to go by the widest, it splits at decimal commas."""
    for place, (cell, second, *_) in enumerate(rows[1:_MOST_TITLE_LINES], 1):
        if second is None and (marks := _DELIMITERS.intersection(cell or "") - {delimiter}):
            below = ["".join(filter(None, row)) for row in rows[place + 1 :] if _end(row) >= 0]
            if 2 * sum(not marks.isdisjoint(line) for line in below) > len(below):
                raise DataError(
                    f"{path} seems to start with a title, which hides its delimiter: the line "
                    f"{cell!r:.80} reads as one cell. Set the CSV option skip (the lines above "
                    "the header) or delim."
                )


def _require_whole_zstd(path: str, options: CsvOptions) -> None:
    """DuckDB takes the end of a cut zstd file for the end of its rows. Arrow raises."""
    if options.compression == "zstd" or (options.compression == "auto" and path.endswith(".zst")):
        import pyarrow as pa

        with pa.input_stream(path, compression="zstd") as stream:
            while stream.read(1 << 20):
                pass


def _scan(query: Query, path: str, types: Sequence[str], arguments: dict[str, Any]) -> str:
    """The columns are c0, c1, ... whatever the file calls them."""
    columns = {f"c{place}": kind for place, kind in enumerate(types)}
    fixed = {"auto_detect": False, "header": False, "hive_partitioning": False, "columns": columns}
    return query.call("read_csv", os.path.abspath(path), arguments | fixed)


def _sniff(connection: Any, path: str, options: CsvOptions) -> tuple[dict[str, Any], int]:
    names = ("delim", "quote", "escape", "new_line", "comment", "encoding", "compression", "skip")
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    if options.new_line:
        # DuckDB wants it spelled with backslashes.
        given["new_line"] = options.new_line.replace("\r", r"\r").replace("\n", r"\n")
    # Otherwise one ragged row makes it a file of one column. The scan itself ignores nothing.
    lenient = {"ignore_errors": True, "all_varchar": True, "sample_size": 2 * SAMPLE_ROWS}
    query = Query()
    sniff = query.call("sniff_csv", os.path.abspath(path), given | lenient | _SMALL_BUFFER)
    delimiter, escape, width = connection.execute(
        f"SELECT Delimiter, Escape, len(Columns) FROM {sniff}", query.values
    ).fetchone()
    return {
        "delim": delimiter,
        "escape": escape if escape == "\\" else options.quote,
    } | given, width


def _end(row: Row) -> int:
    """The place of the last cell that is filled, or -1."""
    for place in reversed(range(len(row) - row.count(None))):
        if (row[place] or "").strip():
            return place
    return -1


def _header_place(path: str, rows: list[Row], options: CsvOptions) -> int:
    """Of the first row that spans the table. A spreadsheet pads a title with empty cells."""
    ends = [_end(row) for row in rows]
    usual_end = median_high(end for end in ends if end >= 0)
    usual_length = median_high(len(row) - row.count(None) for row in rows)
    for place, row in enumerate(rows[:_MOST_TITLE_LINES]):
        if (end := ends[place]) < 0:
            continue
        is_full_length = row[usual_length - 1] is not None
        # A header may leave its last columns unnamed, where a title leaves nearly all.
        spans = end >= usual_end or (is_full_length and end > 1 and 2 * end > usual_end)
        if not spans and options.skip is None:
            continue
        numbers = [cell for cell in row if cell and is_number(cell.strip())]
        if numbers and any(end >= 0 for end in ends[:place]):
            raise DataError(
                f"{path} starts with rows that are narrower than its table, and the first full "
                f"row holds {numbers[0]!r}, so it may be data and no header. Give each column a "
                "name, or set the CSV options delim and skip (the lines above the header)."
            )
        return place
    raise DataError(f"{path} has no header near its start. Set the CSV option skip.")
