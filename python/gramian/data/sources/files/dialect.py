"""How a text file marks its rows and cells. Arrow parses it, a block of whole rows at a time."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from gramian.data.sources.files.cells import holds, matches
from gramian.data.sources.files.options import Options
from gramian.data.sources.files.storage import LONGEST_ROW

SPACES, WIDE_SPACES = r"\s+", r"\s{2,}"
"""The delimiters that are any run of spaces and tabs, and a run of two spaces or more."""

UNUSED = "\x1f"
"""Arrow takes a delimiter of one byte, and this one stands in for any that is longer."""

# A quoted cell that spans lines must end at its quote, or two stray quotes would hide rows.
_CELL = r"_(?:(?:Q[^Q]*Q)+_|(?:Q[^Q\r\n]*Q)+[^DQ\r\n][^D\r\n]*|[^DQ \r\n][^D\r\n]*|)"


class Dialect:
    def __init__(self, delimiter: str, options: Options) -> None:
        self.delimiter, self._options = delimiter, options
        single = delimiter if len(delimiter.encode()) == 1 else UNUSED
        self._mark = " " if delimiter == SPACES else single
        self._written = "  " if delimiter == WIDE_SPACES else delimiter
        self._quote = options.quote or "\x1e"

    def _pattern(self, template: str) -> str:
        """In a template, D is the delimiter, Q the quote, # a comment's start, and _ padding."""
        parts = {"D": self._mark, "Q": self._quote, "#": self._options.comment}
        table = {ord(key): re.escape(part) for key, part in parts.items()}
        table[ord("_")] = "" if self._mark == " " else " *"
        return template.replace("CELL", _CELL).translate(table)

    def _regex(self, template: str) -> re.Pattern[bytes]:
        return re.compile(self._pattern(template).encode(), re.DOTALL)

    def _standard(self, text: bytes) -> bytes:
        """With a delimiter of one byte, and quotes escaped by doubling."""
        escape, quote = (self._options.escape or self._quote).encode(), self._quote.encode()
        if escape != quote:
            parts = text.split(2 * escape)
            text = escape.join([part.replace(escape + quote, 2 * quote) for part in parts])
        if self.delimiter == WIDE_SPACES:
            lines = b"".join([line.strip() + b"\n" for line in text.splitlines()])
            return re.sub(b"  +", UNUSED.encode(), lines)
        old = "\t" if self.delimiter == SPACES else self.delimiter
        return text if old == self._mark else text.replace(old.encode(), self._mark.encode())

    def _tidy(self, text: bytes) -> bytes:
        """Without comments, and without the spaces that only align columns."""
        if self._options.comment and self._options.comment.encode() in text:
            comment = r"(?<![^\r\n]) *#[^\r\n]*\r?\n?| *#[^\r\n]*"
            text = self._regex(rf"((?<![^D\r\n ])(?:Q[^Q]*Q)+)|{comment}").sub(rb"\1", text)
        if self.delimiter != SPACES:
            return text
        every = np.frombuffer(text, np.uint8)
        is_surplus = (every == ord(" ")) & np.append(every[1:] <= ord(" "), True)
        if self._quote.encode() in text:
            is_surplus &= ~np.logical_xor.accumulate(every == ord(self._quote))
        return (
            every[~is_surplus].tobytes().replace(b"\n ", b"\n").replace(b"\r ", b"\r").lstrip(b" ")
        )

    def rows(self, lines: Iterable[bytes]) -> Iterator[tuple[list[str], int]]:
        """For a header: each row that is not empty, with the number of lines up to its end."""
        text = (self._tidy(self._standard(line)).decode(errors="replace") for line in lines)
        reader = csv.reader(
            text, delimiter=self._mark, quotechar=self._quote, skipinitialspace=self._mark != " "
        )
        with suppress(csv.Error):
            for row in reader:
                if any(cells := [cell.strip().replace(UNUSED, self._written) for cell in row]):
                    yield cells, reader.line_num

    def blocks(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Whole lines, cut again where the quotes so far are even, so that no cell is split."""
        quote, rest = self._quote.encode(), b""
        for chunk in chunks:
            block = rest + self._standard(chunk)
            end, quotes = len(block), _count(block, quote) if len(rest) < LONGEST_ROW else 0
            while quotes % 2:
                start = block.rfind(b"\n", 0, block.rfind(quote, 0, end)) + 1
                end, quotes = start, quotes - block.count(quote, start, end)
            if end:
                yield block[:end]
            rest = block[end:]
        if rest:
            yield rest

    def cells(
        self, names: Sequence[str], places: Sequence[int], nulls: Sequence[str], block: bytes
    ) -> tuple[list[Any], str]:
        """The cells at `places`, up to any row that does not fit the header; and its fault."""
        keys = [str(place) for place in range(len(names))]

        def parsed(text: bytes, *, padded: bool) -> list[Any]:
            table = arrow_csv.read_csv(
                pa.py_buffer(text),
                arrow_csv.ReadOptions(use_threads=False, block_size=len(text), column_names=keys),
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
            columns = [column.chunk(0) for column in table.combine_chunks().columns]
            if self._mark == UNUSED:
                return [compute.replace_substring(own, UNUSED, self._written) for own in columns]
            return columns

        block = self._tidy(block)
        with suppress(pa.ArrowInvalid):
            columns = parsed(block, padded=self._options.null_padding)
            if self._is_regular(block, columns):
                return columns, ""
        rows, rest = self._regular_rows(block, names)
        columns = parsed(rows, padded=True) if rows else [pa.nulls(0, pa.binary())] * len(places)
        return columns, self._fault(rest, len(names)) if rest else ""

    def _is_regular(self, block: bytes, columns: list[Any]) -> bool:
        """Whether no row is empty and no quote is stray or padded, which Arrow lets pass."""
        may_be_empty = all(own.null_count or holds(own, b" ") for own in columns)
        if may_be_empty and self._regex(r"[\r\n][DQ \t]++[\r\n]").search(b"\n" + block):
            return False
        if not (quotes := _count(block, quote := self._quote.encode())):
            return True
        if any(matches(c, self._pattern("^ +Q")).true_count for c in columns if holds(c, quote)):
            return False
        if quotes % 2 == 0 and _count(block, b"\n") == len(columns[0]):
            return True
        whole = self._pattern(r"^(?:CELL[D\r\n])*$")
        return bool(matches(pa.scalar(block, pa.binary()), whole).as_py())

    def _regular_rows(self, text: bytes, names: Sequence[str]) -> tuple[bytes, bytes]:
        """Without empty rows, padding and last delimiters; and the text from the first misfit."""
        if self._mark != " " and f" {self._quote}".encode() in text:
            text = self._regex(r"(?<![^D\r\n]) *((?:Q[^Q]*Q)+)").sub(rb"\1", text)
        last_named = max([place for place, name in enumerate(names) if name], default=0)
        counts = f"{0 if self._options.null_padding else last_named},{len(names) - 1}"
        empty = r"[ \t]*+" if self._options.keep_empty_rows else r"(?:[D \t]|QQ)*+"
        cell = r"(?>CELL(?=[D\r\n]))"
        row = rf"(?:{empty}\x1a?|({cell}(?:D{cell}){{{counts}}}+|D)[D ]*+)(?:\r\n|[\r\n])|(.+)"
        found = self._regex(row).findall(text)
        rest = found.pop()[1] if found and found[-1][1] else b""
        return b"".join([row + b"\n" for row, _ in found]), rest

    def _fault(self, misfit: bytes, width: int) -> str:
        """What is wrong with the first row of this text, and the options that settle it."""
        line = misfit[:4096].splitlines()[0].decode(errors="replace")
        found = f"({line.replace(UNUSED, self._written)!r:.80}) has"
        if self._regex(rf"(?>CELLD){{{width}}}").match(misfit):
            cure = "Put quotes around a cell that holds the delimiter, or set the CSV option delim."
            return f"{found} more cells than the header's {width}. {cure}"
        if not self._regex(r"(?>CELLD)*+CELL[\r\n]").match(misfit):
            return f"{found} a stray quote. Mend it, or set the CSV option quote or escape."
        cure = "If its last cells are empty, set the CSV option null_padding=True."
        if self.delimiter in (SPACES, WIDE_SPACES):
            cure = "Write NA in an empty cell, and put quotes around a name that holds a space."
        elif self.delimiter == "\t":
            cure += f" If runs of tabs align the columns, set delim=r'{SPACES}'."
        return f"{found} fewer cells than the header's {width}. {cure}"


def _count(text: bytes, byte: bytes) -> int:
    """Many times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte))) if byte in text else 0
