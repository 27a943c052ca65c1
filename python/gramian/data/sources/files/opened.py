"""What a model asks of its files, and what they give."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gramian.data.sources.files.options import NAME_THE_ENCODING
from gramian.data.sources.source import Reader
from gramian.errors import DataError
from gramian.text import listing, no_column

COPY = "\0"
"""Starts the name under which a batch of text holds one of `Wanted.copies`."""

# Half a million rows of eight columns, and a small part of what a reading takes anyway.
_MOST_HELD_BYTES = 1 << 25


class Wanted(NamedTuple):
    names: Sequence[str] = ()
    """The model's columns, by which a header is known."""

    text: Sequence[str] | None = None
    """For new rows, the columns that were text at the fit, as levels such as 007 must be again."""

    copies: Sequence[str] = ()
    """Columns whose cells are wanted just as they were written."""


class Opened(NamedTuple):
    names: Sequence[str]
    reader: Reader
    index_names: Sequence[str] = ()
    rows: int | None = None
    notes: Sequence[str] = ()

    why_text: Callable[[str, str], str] | None = None
    """As for a `Source`."""


class Names:
    """A file's columns, as the model spells those that it has in another case."""

    def __init__(self, path: str, written: Sequence[str], wanted: Collection[str]) -> None:
        absent = {name.casefold(): name for name in set(wanted).difference(written)}
        # One column and one name, or there would be doubt.
        counts = Counter(map(str.casefold, [*written, *set(wanted)]))
        known = {key: name for key, name in absent.items() if counts[key] == 2}
        self.all = [known.get(name.casefold(), name) for name in written]
        pairs = [f"{a!r} as {b!r}" for a, b in zip(written, self.all, strict=True) if a != b]
        self.notes = [f"Names differ from the file's in case: read {listing(pairs)}."] * any(pairs)
        self._path, self._counts = path, Counter(self.all)
        self.usable = [n for n, count in self._counts.items() if count == 1 and "\ufffd" not in n]
        self._places = {name: place for place, name in enumerate(self.all)}

    def place(self, name: str) -> int:
        if name not in self._places:
            raise DataError(no_column(self._path, name, self.all))
        if self._counts[name] > 1:
            raise DataError(f"{self._path} has more than one column named {name!r}.")
        if "\ufffd" in name:
            raise DataError(f"In {self._path}, the name {name!r} is not UTF-8. {NAME_THE_ENCODING}")
        return self._places[name]


def holding(reader: Reader) -> Reader:
    """Later passes reuse the first whole reading's Arrow batches, if those are small."""
    held: list[Any] = []

    def reading(batches: Iterable[Any]) -> Iterator[Any]:
        kept, size = [], 0
        for batch in batches:
            size += batch.nbytes
            kept.append(batch)
            if size > _MOST_HELD_BYTES:
                kept.clear()
            yield batch
        held[:] = held or kept

    def read(columns: Sequence[str]) -> Iterable[Any]:
        if held and set(columns) <= set(held[0].schema.names):
            return [batch.select(columns) for batch in held]
        return reading(reader(columns))

    return read
