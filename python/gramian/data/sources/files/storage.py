"""A file's bytes, out of any compression or archive."""

import codecs
import importlib
import io
import re
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import PurePath
from threading import Thread
from typing import IO, NamedTuple

from gramian.errors import DataError
from gramian.text import listing

LONGEST_ROW = 1 << 25

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
# What archives hold beside a table: folders, the Finder's notes, and documents.
_NO_TABLE = re.compile(
    r"/$|(^|/)(\.|__MACOSX/|(read_?me|licen[cs]e|codebook)[^/]*$)|\.(md|pdf|docx?|html?|names)$",
    re.IGNORECASE,
)


class Stored(NamedTuple):
    path: str
    open: Callable[[], IO[bytes]]

    suffix: str = ""
    """Of the contents: .csv for a.csv.gz."""

    is_packed: bool = False

    @staticmethod
    def at(path: str, compression: str) -> Stored:
        name = PurePath(path.lower())
        if compression == "auto":
            compression = _COMPRESSIONS.get(name.suffix, "none")
        if compression == "none":
            return Stored(path, lambda: open(path, "rb"), name.suffix)
        if compression == "zip":
            return _table_in_zip(path)
        library = importlib.import_module(f"compression.{compression.replace('xz', 'lzma')}")
        return Stored(path, partial(library.open, path), PurePath(name.stem).suffix, True)

    def seekable(self) -> IO[bytes]:
        """For a reader that jumps about, and so would pass over a checksum."""
        if not self.is_packed:
            return self.open()
        with self.open() as stream:
            return io.BytesIO(stream.read())

    def verify(self) -> None:
        """For a reader that stops early, since a checksum is at the end."""
        with reading(self.path), self.open() as stream:
            while self.is_packed and stream.read(1 << 20):
                pass

    def lines(self, encoding: str | None, size: int, skip: int = 0) -> Generator[bytes]:
        """Whole lines in UTF-8, about `size` bytes at a time. Undecodable bytes pass through."""
        with reading(self.path), self.open() as stream:
            chunks: Iterator[bytes] = iter(partial(stream.read, size), b"")
            if encoding and codecs.lookup(encoding).name != "utf-8":
                decoded = codecs.iterdecode(chunks, encoding, "surrogateescape")
                chunks = (text.encode(errors="surrogateescape") for text in decoded)
            rest = bytearray()
            for chunk in chain([next(chunks, b"").removeprefix(codecs.BOM_UTF8)], chunks):
                # A last CR may be half of a CRLF.
                if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
                    text, rest = bytes(rest) + memoryview(chunk)[:end], bytearray(chunk[end:])
                    if skip:
                        lines = text.splitlines(keepends=True)
                        text, skip = b"".join(lines[skip:]), max(skip - len(lines), 0)
                    yield text
                elif len(rest) > LONGEST_ROW:
                    raise DataError(f"{self.path} has a line of over {LONGEST_ROW >> 20} MB.")
                else:
                    rest += chunk
            for line in bytes(rest).splitlines()[skip:]:
                yield line + b"\n"


def _table_in_zip(path: str) -> Stored:
    from zipfile import ZipFile

    with reading(path), ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not _NO_TABLE.search(name)]
    if len(members) != 1:
        held = f"several files ({listing(members)})" if members else "no table"
        raise DataError(f"{path} holds {held}. Unpack it, and pass the files that you mean.")

    def opened() -> IO[bytes]:
        with ZipFile(path) as archive:
            return archive.open(members[0])

    return Stored(path, opened, PurePath(members[0].lower()).suffix, True)


@contextmanager
def reading(what: str, form: str = "") -> Iterator[None]:
    """Whatever a library raises of a file becomes a `DataError` that names the file."""
    try:
        yield
    except DataError, MemoryError, ImportError:
        raise
    except Exception as error:
        raise DataError(f"{what} cannot be read{form and f' as {form}'}: {error}") from error


def interruptibly[Result](read: Callable[[], Result]) -> Result:
    """On a thread that is left behind at Ctrl-C, which a library's one long call would not hear."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(read())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, name="gramian-reader", daemon=True).start()
    return outcome.result()
