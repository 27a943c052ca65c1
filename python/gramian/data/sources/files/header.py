"""Where a text file's table is. Its header is the first line that holds the model's names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain, islice, product

from gramian.data.sources.files.dialect import SPACES, UNUSED, WIDE_SPACES, Dialect
from gramian.data.sources.files.options import NAME_THE_ENCODING, Options
from gramian.data.sources.files.spellings import marks_of
from gramian.data.sources.files.storage import Stored
from gramian.errors import DataError
from gramian.text import did_you_mean, listing

# The comma is last, since numbers may hold it.
_DELIMITERS = "\t;|,"
_HEAD_LINES, _HEAD_READS, _READ_BYTES = 300, 64, 1 << 14
# A backslash and a quote, where a doubled quote would leave text or an open cell after it.
_BACKSLASH_QUOTE = re.compile(rb'\\(?<!\\\\)"(?:[^",;\t|\r\n]|"[,;\t|]?[^"\n]*\n)')
# How well a header fits the rows below it.
_NO_FIT, _ONE_COLUMN, _ONE_CELL_MORE, _SAME_CELLS = range(4)


type Layout = tuple[Dialect, list[str], int]
"""The dialect; a name for each cell of a row, empty if it has none; the lines above the rows."""


def find_layout(stored: Stored, options: Options, wanted: Collection[str]) -> Layout:
    with closing(stored.lines(options.encoding, _READ_BYTES, options.skip or 0)) as chunks:
        reads = (chunk.splitlines(True) for chunk in islice(filter(None, chunks), _HEAD_READS))
        lines = list(islice(chain.from_iterable(reads), _HEAD_LINES))
    head = b"".join(lines)
    if options.escape is None and options.quote == '"' and _BACKSLASH_QUOTE.search(head):
        options = options._replace(escape="\\")
    wanted = wanted if options.header and options.names is None else ()
    keys = set(map(str.casefold, wanted))

    ranked = []
    for rank, layout in _candidates(lines, options, keys):
        ranked.append((rank, layout))
        if rank >= (len(keys), _ONE_CELL_MORE if keys else _SAME_CELLS):
            break
    if not ranked:
        raise DataError(f"{stored.path} is empty, or has no rows.")
    (matches, fit), (dialect, names, skip) = max(ranked, key=lambda pair: pair[0])
    if "\0" in "".join(names) or (not matches and keys):
        raise DataError(f"{stored.path} {_no_header(names, wanted, head)}")
    if matches < len(keys) and "\ufffd" in (header := ", ".join(names)):
        raise DataError(
            f"{stored.path} has a header that is not UTF-8: {header!r:.80}. {NAME_THE_ENCODING}"
        )

    if options.names is not None and len(options.names) != len(names):
        raise DataError(f"{stored.path} has {len(names)} columns, for {len(options.names)} names.")
    names = options.names or [n if options.header else f"column{i}" for i, n in enumerate(names)]
    if fit == _ONE_CELL_MORE and options.header:
        names = _with_one_more(names, dialect, lines[skip:])
    return dialect, names, (options.skip or 0) + skip


def _candidates(
    lines: list[bytes], options: Options, keys: set[str]
) -> Iterator[tuple[tuple[int, int], Layout]]:
    """Each line under each delimiter, ranked by the names that it holds and then by its fit."""
    marks = [mark for mark in _DELIMITERS if mark.encode() in b"".join(lines)]
    dialects = [Dialect(own, options) for own in _delimiters(lines, marks, options)]
    by_length = cache(lambda dialect: sorted((row for row, _ in dialect.rows(lines)), key=len))
    starts = (start for start, line in enumerate(lines) if any(dialects[0].rows([line])))
    may_have_title = options.skip is None and options.header
    for number, start in enumerate(islice(starts, None if may_have_title else 1)):
        # NumPy and many instruments put a # before the header.
        versions = dict.fromkeys([lines[start], re.sub(b"^# *", b"", lines[start])])
        for line, dialect in product(versions, dialects):
            rows = dialect.rows([line, *lines[start + 1 :]])
            (cells, count), (below, _) = next(rows, ([], 0)), next(rows, ([], 0))
            matches = len(keys.intersection(map(str.casefold, cells)))
            is_data = number and not matches and (len(cells) < 2 or any(map(marks_of, cells)))
            if is_data or len(options.names or cells) != len(cells):
                fit = _NO_FIT
            elif len(cells) > 1:
                fit = _fit(cells, below or cells) if matches else _NO_FIT
                fit = fit or _fit(
                    cells, (every := by_length(dialect) or [[]])[(len(every) - 1) // 2]
                )
            elif len(below) == 2:
                # Under one name, "1",5 has a row's name, but 1,5 is a decimal.
                fit = _ONE_CELL_MORE if lines[start + count].startswith(b'"') else _NO_FIT
            elif dialect is dialects[-1] and set(marks).isdisjoint("".join(cells)):
                fit = _SAME_CELLS if matches and not marks else _ONE_COLUMN
            else:
                fit = _NO_FIT
            # A title may hold the names as words, and then the header below holds them too.
            is_title = keys <= set(map(str.casefold, below)) and not any(map(marks_of, below))
            if dialect.delimiter in (SPACES, WIDE_SPACES) and (is_title or (marks and not fit)):
                matches = 0
            yield (matches, fit), (dialect, cells, start + count * options.header)


def _delimiters(lines: list[bytes], marks: list[str], options: Options) -> list[str]:
    """The likeliest first. The last is one that leaves a file of one column whole."""

    def rows_alike(delimiter: str) -> int:
        rows = Dialect(delimiter, options).rows(lines)
        return max(Counter(len(row) for row, _ in rows if len(row) > 1).values(), default=0)

    if options.delim:
        return [options.delim]
    if b"  " not in b"".join(lines[-9:]):
        return [*marks, SPACES, UNUSED]
    # Cells may hold single spaces, if wider gaps split more of the rows alike.
    return [*marks, *sorted([SPACES, WIDE_SPACES], key=rows_alike, reverse=True), UNUSED]


def _with_one_more(names: list[str], dialect: Dialect, lines: list[bytes]) -> list[str]:
    """The rows' extra cell is after a last delimiter, or a name as R writes it, or else a fault."""
    rows = [row for row, _ in dialect.rows(lines)]
    if not any(any(row[len(names) :]) for row in rows):
        return [*names, ""]
    firsts = [row[0] for row in rows if len(row) > len(names)]
    # Bare numbers out of order are likelier the start of 2,1,5 with its decimal comma.
    is_bare = all(map(marks_of, firsts)) and not lines[0].startswith(b'"')
    in_order = all(map(str.isdecimal, firsts)) and firsts == sorted(firsts, key=int)
    are_names = len(set(firsts)) == len(firsts) > len(rows) / 2 and (in_order or not is_bare)
    return ["", *names] if are_names else names


def _filled(row: Sequence[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return max([place for place, cell in enumerate(row, 1) if cell], default=0)


def _fit(header: Sequence[str], row: Sequence[str]) -> int:
    """A header may leave its last columns unnamed, where a padded title leaves nearly all."""
    if len(row) == len(header) + 1:
        return _ONE_CELL_MORE if header and all(header) else _NO_FIT
    spans = _filled(header) >= min(_filled(row), max(3, _filled(row) // 2 + 1))
    return _SAME_CELLS if spans and 0 < _filled(header) <= len(row) <= len(header) else _NO_FIT


def _no_header(cells: list[str], wanted: Collection[str], head: bytes) -> str:
    if b"\0" in head:
        return (
            "is not text in UTF-8. If it is what Windows calls Unicode text, set the CSV option "
            "encoding='utf-16'. If it is compressed, set compression."
        )
    hint = "".join(did_you_mean(name, cells, repr) for name in islice(wanted, 3))
    return (
        f"has no column {listing(map(repr, wanted), 3)} in its first {_HEAD_LINES} lines, of which "
        f"the likeliest header is {', '.join(cells)!r:.80}.{hint} If it has no header, set the CSV "
        "options header=False and names. If it has another, set delim, skip, encoding or sheet."
    )
