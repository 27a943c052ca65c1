"""Text files as Arrow batches. They may differ in layout, but a column has one kind."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import batched, dropwhile
from typing import Any

import pyarrow as pa

from gramian.data.arrow_columns import with_encoded_text
from gramian.data.sources.files import spellings
from gramian.data.sources.files.cells import Spelling, StrayCell, present
from gramian.data.sources.files.header import find_layout
from gramian.data.sources.files.opened import COPY, Names, Opened, Wanted, holding
from gramian.data.sources.files.options import Options
from gramian.data.sources.files.storage import Stored
from gramian.errors import DataError

# A block stays in a core's cache, unless it needs more rows to outweigh what each column costs.
_FIRST_BYTES, _BLOCK_BYTES, _COLUMN_BYTES = 1 << 17, 1 << 20, 1 << 10
# Enough to outweigh what a batch costs, and few enough that Ctrl-C need not wait.
_BATCH_BLOCKS = 16
_SAMPLE_ROWS, _LAST_ROWS = 1000, 20
_IS_TOTAL = re.compile(rb"\s*(grand )?(totals?|all|sum|average|mean)\W*", re.IGNORECASE).fullmatch


def open_delimited(stored: Sequence[Stored], options: Options, wanted: Wanted) -> Opened:
    if options.keep_empty_rows is None:
        # Each new row gets a prediction.
        options = options._replace(keep_empty_rows=wanted.text is not None)
    files = _TextFiles(stored, options, wanted)
    names = next(files.each()).names
    for name in options.types:
        names.place(name)
    copies = [COPY + n for n in wanted.copies if n in names.all and n not in options.types]
    return Opened(
        [*filter(None, names.all)], holding(files.read), copies, None, names.notes, files.why_text
    )


class _TextFile:
    def __init__(self, stored: Stored, options: Options, wanted: Wanted) -> None:
        self.path, self._stored, self._options = stored.path, stored, options
        self.dialect, written, self._skip = find_layout(stored, options, wanted.names)
        self.names = Names(stored.path, written, wanted.names)
        self.spellings: dict[str, Spelling] = {}
        # The parser finds these words faster than a column's conversion would.
        self._nulls = [""] if wanted.copies else options.missing_words("text")
        if options.nrows is not None:
            stored.verify()

    def blocks(
        self, columns: Sequence[str], size: int = _FIRST_BYTES, each: Any = map
    ) -> Iterator[list[Any]]:
        """The cells of these columns. `each` may map the parser over the blocks in parallel."""
        size = max(size, _COLUMN_BYTES * len(columns))
        places = [*(self.names.place(name.removeprefix(COPY)) for name in columns), 0]
        parse = partial(self.dialect.cells, self.names.all, places, self._nulls)
        lines = self._stored.lines(self._options.encoding, size, self._skip)
        rows, most, misfit, labels = 0, self._options.nrows, "", list[bytes]()
        for cells, misfit in each(parse, self.dialect.blocks(lines)):
            *cells, first = cells if most is None else [own[: most - rows] for own in cells]
            rows += len(first)
            labels = labels[-_LAST_ROWS:] + [own or b"0" for own in first[-_LAST_ROWS:].to_pylist()]
            yield cells
            if misfit or rows == most:
                break
        # A total under dates or numbers is no row, even if the model does not use that column.
        words = list(dropwhile(re.compile(rb"\d").search, labels))
        name = self.names.all[0]
        if 0 < len(words) < len(labels) and _IS_TOTAL(words[0]) and name not in self._options.types:
            cure = f"If it is data, set the CSV option types={{{name!r}: 'text'}}."
            fault = f"starts with {words[0].decode(errors='replace')!r}, as a summary does. {cure}"
            raise self.error(rows - len(words), fault)
        if misfit and rows != most:
            raise self.error(rows, misfit)

    def kinds(self, columns: Sequence[str]) -> dict[str, str]:
        """Of those that have values, however deep in the file the first are."""
        samples, rows = dict.fromkeys(columns, pa.nulls(0, pa.binary())), 0
        for block in self.blocks(columns):
            for name, cells in zip(columns, block, strict=True):
                if len(samples[name]) < _SAMPLE_ROWS and any(present(cells, self._options)):
                    samples[name] = pa.concat_arrays([samples[name], cells])
            if (rows := rows + len(block[0])) >= _SAMPLE_ROWS and all(samples.values()):
                break
        return {name: spellings.kind_of(own, self._options) for name, own in samples.items() if own}

    @cached_property
    def marks(self) -> dict[str, str]:
        """Of each column whose first cells are numbers under just one decimal mark."""
        columns = zip(self.names.usable, next(self.blocks(self.names.usable), []), strict=False)
        marks = {
            name: spellings.marks_of(*present(cells, self._options)) for name, cells in columns
        }
        return {name: own[0] for name, own in marks.items() if len(own) == 1}

    def error(self, row: int, fault: str) -> DataError:
        cure = f"If the table ends above it, at a footer or a second table, set nrows={row}."
        cure = cure if row else "If the table starts lower down, set skip."
        return DataError(f"In {self.path}, row {row + 1:,} below the header {fault} {cure}")


class _TextFiles:
    def __init__(self, stored: Sequence[Stored], options: Options, wanted: Wanted) -> None:
        self._stored, self._options, self._wanted = stored, options, wanted
        self.each = partial(map, cache(lambda own: _TextFile(own, options, wanted)), stored)
        self._kinds = dict.fromkeys(wanted.text or (), "text") | options.types
        self._date_formats: defaultdict[str, set[str]] = defaultdict(set)

    def read(self, columns: Sequence[str]) -> Iterator[Any]:
        """It looks for the columns' first values at once, on the thread that hears Ctrl-C."""
        for file in self.each():
            if not (unknown := [n for n in columns if n not in self._kinds and n[:1] != COPY]):
                break
            self._kinds |= file.kinds(unknown)
        self._kinds = {n: "copy" if n[:1] == COPY else "number" for n in columns} | self._kinds
        return self._batches(columns)

    def _batches(self, columns: Sequence[str]) -> Iterator[Any]:
        text = {name for name in columns if self._kinds[name] == "text"}
        with ThreadPoolExecutor(threads := pa.cpu_count(), "gramian-parser") as pool:
            in_parallel = partial(pool.map, buffersize=2 * threads)
            for file in self.each():
                row, blocks = 0, file.blocks(columns, _BLOCK_BYTES, in_parallel)
                for group in batched(blocks, _BATCH_BLOCKS, strict=False):
                    cells = map(pa.concat_arrays, zip(*group, strict=True))
                    values = [*pool.map(partial(self._values, file, row), columns, cells)]
                    row += len(values[0])
                    yield with_encoded_text(pa.RecordBatch.from_arrays(values, columns), text)

    def _values(self, file: _TextFile, row: int, name: str, cells: Any) -> Any:
        spelling = file.spellings.get(name) or Spelling(self._kinds[name])
        if spelling.lacks_form(cells):
            spelling = file.spellings[name] = self._spelling(file, name, cells)
        try:
            return spelling.values(cells, self._options)
        except StrayCell as stray:
            place, cell = stray.args
            fault = spellings.stray_cell(cell, name.removeprefix(COPY), spelling, self._options)
            raise file.error(row + place, fault) from None

    def _spelling(self, file: _TextFile, name: str, cells: Any) -> Spelling:
        options, delimiter = self._options, file.dialect.delimiter
        where = f"In {file.path}, the column {name!r}"
        if self._kinds[name] == "number":
            shown = (own.marks for own in self.each() if own.dialect.delimiter == delimiter)
            found = partial(spellings.decimal_mark, present(cells, options), name, delimiter)
            return Spelling("number", options.decimal_mark or found(shown, where))
        if not (distinct := list(present(cells.unique(), options))):
            return Spelling("date")
        earlier = self._date_formats[name]
        # New rows say that they are in UTC, for a model that was fitted to times with a zone.
        is_zoned = self._wanted.text is not None and all(re.search(":.*[-+Z]", c) for c in distinct)
        form = spellings.date_format(distinct, options.dateformat, earlier, where)
        earlier.add(form)
        return Spelling("date", form, "UTC" if is_zoned else None)

    def why_text(self, name: str, complaint: str) -> str:
        """If it has numbers, the complaint of a reading that holds it to them."""
        file = next(self.each())
        if any(map(spellings.marks_of, present(next(file.blocks([name]))[0], self._options))):
            options = self._options._replace(types={name: "number"})
            try:
                deque(_TextFiles(self._stored, options, self._wanted).read([name]), 0)
            except DataError as error:
                return str(error)
        return f"In {file.path}: {complaint}"
