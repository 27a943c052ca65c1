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
# Where quotes are escaped by doubling, no lone one is followed by text, and a line
# ends in no open cell.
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
    found = [mark for mark in _DELIMITERS if mark.encode() in b"".join(lines)]
    head = cache(lambda dialect: sorted((row for row, _ in dialect.rows(lines)), key=len) or [[]])

    def evenness(delimiter: str) -> int:
        lengths = Counter(len(row) for row in head(Dialect(delimiter, options)) if len(row) > 1)
        return max(lengths.values(), default=0)

    # Cells may hold single spaces, if wider gaps split more of the rows alike.
    is_aligned = b"  " in b"".join(lines[-9:])
    spaces = sorted([SPACES, WIDE_SPACES], key=evenness, reverse=True) if is_aligned else [SPACES]
    delimiters = [options.delim] if options.delim else [*found, *spaces, UNUSED]
    dialects = [Dialect(delimiter, options) for delimiter in delimiters]

    starts = (start for start, line in enumerate(lines) if any(dialects[0].rows([line])))
    may_have_title = options.skip is None and options.header
    for number, start in enumerate(islice(starts, None if may_have_title else 1)):
        # NumPy and many instruments put a # before the header.
        versions = dict.fromkeys([lines[start], re.sub(b"^# *", b"", lines[start])])
        for line, dialect in product(versions, dialects):
            rows = dialect.rows([line, *lines[start + 1 :]])
            (cells, count), (below, _) = next(rows, ([], 0)), next(rows, ([], 0))
            matches = len(keys.intersection(map(str.casefold, cells)))
            fit = _fit(cells, below or cells) if matches else _NO_FIT
            if not fit and (matches or not number or not any(map(marks_of, cells))):
                fit = _fit(cells, head(dialect)[(len(head(dialect)) - 1) // 2])
            if len(cells) == 1:
                # Under one name, 1,5 is a decimal; but "1",5 has a row's name.
                is_named = len(below) == 2 and lines[start + count].startswith(b'"')
                fit = _ONE_CELL_MORE if is_named else _NO_FIT
                if dialect is dialects[-1] and not set(found) & set(cells[0]):
                    fit = (
                        _SAME_CELLS
                        if matches and not found
                        else _ONE_COLUMN * bool(matches or not number)
                    )
            if options.names and len(options.names) != len(cells):
                fit = _NO_FIT
            # A title may hold the names as words, and then the header below holds them too.
            is_title = keys <= set(map(str.casefold, below)) and not any(map(marks_of, below))
            if dialect.delimiter in spaces and (is_title or (found and not fit)):
                matches = 0
            yield (matches, fit), (dialect, cells, start + count * options.header)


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
        "options header=False and names. If it has another, set delim, skip or encoding."
    )
