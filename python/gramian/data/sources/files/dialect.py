"""How a text file marks its rows and cells. Arrow parses it, a block of whole rows at a time."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from gramian.data.sources.files.cells import holds, matches
from gramian.data.sources.files.options import Options
from gramian.data.sources.files.storage import LONGEST_ROW

SPACES = r"\s+"
"""The delimiter that is any run of spaces and tabs."""

UNUSED = "\x1f"
"""Arrow takes a delimiter of one byte, and this one stands in for any that is longer."""


class Dialect:
    def __init__(self, delimiter: str, options: Options) -> None:
        self.delimiter = delimiter
        self._options = options
        single = delimiter if len(delimiter.encode()) == 1 else UNUSED
        self._mark = " " if delimiter == SPACES else single
        self._quote = options.quote or "\x1e"

    def _pattern(self, template: str) -> re.Pattern[bytes]:
        """In a template, D is the delimiter, Q the quote, and _ the padding around a cell."""
        # A quoted cell that spans lines must end at its quote, or two stray ones would hide rows.
        cell = r"(?>_QUOTED_(?=[D\r\n])|_Q(?:[^Q\r\n]++|QQ)*+Q[^D\r\n]*+|(?!_Q)[^D\r\n]*+)"
        text = template.replace("CELL", cell).replace("QUOTED", "Q(?:[^Q]++|QQ)*+Q")
        parts = {"D": self._mark, "Q": self._quote, "#": self._options.comment}
        table = {key: re.escape(part) for key, part in parts.items()}
        table["_"] = "" if self._mark == " " else " *+"
        return re.compile(text.translate(str.maketrans(table)).encode(), re.DOTALL)

    def _standard(self, text: bytes) -> bytes:
        """With a delimiter of one byte, and quotes escaped by doubling."""
        escape, quote = (self._options.escape or self._quote).encode(), self._quote.encode()
        if escape != quote:
            parts = text.split(2 * escape)
            text = escape.join([part.replace(escape + quote, 2 * quote) for part in parts])
        if self.delimiter != self._mark:
            old = "\t" if self.delimiter == SPACES else self.delimiter
            text = text.replace(old.encode(), self._mark.encode())
        return text

    def _tidy(self, text: bytes) -> bytes:
        """Without comments, and without the spaces that Arrow would misread."""
        surplus = []
        if self._options.comment and self._options.comment.encode() in text:
            surplus.append(r"(?<![^\r\n]) *#[^\r\n]*\r?\n?| *#[^\r\n]*")
        if self.delimiter == SPACES:
            surplus.append(r"(?<![^ \r\n]) +| +(?=[\r\n])")
        elif self._mark != " " and f" {self._quote}".encode() in text:
            surplus.append(r"(?<![^D\r\n]) +(?=Q)")
        quoted = r"((?<![^D\r\n ])QUOTED)"
        return self._pattern("|".join([quoted, *surplus])).sub(rb"\1", text) if surplus else text

    def rows(self, lines: Iterable[bytes]) -> Iterator[tuple[list[str], int]]:
        """A few rows that are not empty, each with the number of lines read up to its end."""
        text = (self._tidy(self._standard(line)).decode(errors="replace") for line in lines)
        reader = csv.reader(text, delimiter=self._mark, quotechar=self._quote)
        with suppress(csv.Error):
            for row in reader:
                if any(cells := [cell.strip().replace(UNUSED, self.delimiter) for cell in row]):
                    yield cells, reader.line_num

    def blocks(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Whole lines, cut again so that no quoted cell is split."""
        rest = b""
        for chunk in chunks:
            block = rest + self._standard(chunk)
            end = self._end_of_rows(block) if len(rest) < LONGEST_ROW else len(block)
            if end:
                yield block[:end]
            rest = block[end:]
        if rest:
            # The blank line makes `cells` look at each row, and so find the open quote.
            yield rest + b"\n"

    def _end_of_rows(self, block: bytes) -> int:
        if (last := block.rfind(self._quote.encode())) < 0:
            return len(block)
        rows = self._pattern(r"(?:CELL(?:DCELL)*+[\r\n])*+")
        # No cell is open after a lone quote that follows text, which spares a scan from the start.
        closed = self._pattern(r".*[^DQ\r\n ]Q(?!Q)").match(block, 0, last + 2)
        stop = block.find(b"\n", last) + 1 or len(block)
        if rows.fullmatch(block, closed.end() if closed else 0, stop):
            return len(block)
        whole = rows.match(block)
        return whole.end() if whole else 0

    def cells(
        self, names: Sequence[str], places: Sequence[int], nulls: Sequence[str], block: bytes
    ) -> tuple[list[Any], str]:
        """The cells at `places`, up to any row that does not fit the header; and its fault."""
        keys = [str(place) for place in range(len(names))]

        def parsed(text: bytes, *, padded: bool) -> list[Any]:
            table = arrow_csv.read_csv(
                pa.py_buffer(text),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, column_names=keys
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._mark,
                    quote_char=self._quote,
                    newlines_in_values=True,
                    # In a file of one column, a blank line is how a missing value is written.
                    ignore_empty_lines=len(names) > 1,
                    pad_short_rows=padded,
                ),
                arrow_csv.ConvertOptions(
                    default_column_type=pa.binary(),
                    null_values=nulls,
                    strings_can_be_null=True,
                    include_columns=[keys[place] for place in places],
                ),
            )
            return [column.chunk(0) for column in table.combine_chunks().columns]

        if self.delimiter != SPACES and not self._options.comment:
            with suppress(pa.ArrowInvalid):
                columns = parsed(block, padded=self._options.null_padding)
                if self._is_regular(block, columns):
                    return columns, ""
        rows, rest = self._regular_rows(self._tidy(block), names)
        columns = parsed(rows, padded=True) if rows else [pa.nulls(0, pa.binary())] * len(places)
        return columns, self._fault(rest, len(names)) if rest else ""

    def _is_regular(self, block: bytes, columns: list[Any]) -> bool:
        """Whether each line was one row, none is empty, and no quote was hidden by padding."""
        may_be_empty = all(own.null_count or holds(own, b" ") for own in columns)
        if may_be_empty and self._pattern(r"\n[DQ \t]*+[\r\n]").search(b"\n" + block):
            return False
        if (quote := self._quote.encode()) not in block and b"\n" in block:
            return True
        lines = np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        padded = (
            matches(own, f"^ +{re.escape(self._quote)}") for own in columns if holds(own, quote)
        )
        return lines == len(columns[0]) and not any(own.true_count for own in padded)

    def _regular_rows(self, text: bytes, names: Sequence[str]) -> tuple[bytes, bytes]:
        """Without empty rows and trailing delimiters; and the text from the first misfit on."""
        last_named = max([place for place, name in enumerate(names) if name], default=0)
        counts = f"{0 if self._options.null_padding else last_named},{len(names) - 1}"
        empty = r"[ \t]*+" if self._options.keep_empty_rows else r"(?:[D \t]|QQ)*+"
        row = rf"(?:{empty}\x1a?|(CELL(?:DCELL){{{counts}}}+|D)[D ]*+)(?:\r\n|[\r\n])|(.+)"
        found = self._pattern(row).findall(text)
        rest = found.pop()[1] if found and found[-1][1] else b""
        return b"".join([row + b"\n" for row, _ in found]), rest

    def _fault(self, misfit: bytes, width: int) -> str:
        """What is wrong with the first row of this text, and the options that settle it."""
        line = misfit[:4096].splitlines()[0].decode(errors="replace")
        found = f"({line.replace(UNUSED, self.delimiter)!r:.80}) has"
        if not (row := self._pattern(r"CELL(?:DCELL)*+[\r\n]").match(misfit)):
            return f"{found} a stray quote. Mend it, or set the CSV option quote or escape."
        if self._pattern(rf"(?:CELLD){{{width}}}").match(row[0]):
            cure = "Put quotes around a cell that holds the delimiter, or set the CSV option delim."
            return f"{found} more cells than the header's {width}. {cure}"
        cure = "If its last cells are empty, set the CSV option null_padding=True."
        return f"{found} fewer cells than the header's {width}. {cure}"
