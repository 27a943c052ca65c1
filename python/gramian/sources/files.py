"""Parquet and CSV files, by path, glob or folder."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from gramian.data.csv import read_csv
from gramian.data.table import names_in
from gramian.errors import DataError
from gramian.extras import import_extra
from gramian.sources.source import Reader, Source, batch_rows
from gramian.sources.stamps import Stamps

_Opened = tuple[Sequence[str], Reader, int | None]
"""The columns' names, their reader, and the number of rows if it is known."""

_PARQUET_MARK = b"PAR1"
_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")

# Without a buffer Arrow loads a column's whole row group, and a file may be one row group.
# One this small is passed over for whole pages, which saves a copy.
_BUFFER_BYTES = 1 << 12

_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def open_files(given: Sequence[Any], csv: Mapping[str, Any] | None) -> Source:
    found = _found(given)
    paths = [path for path, _ in found]
    stamps = Stamps(paths)
    names, reader, rows = _open(paths, [keys for _, keys in found], csv)
    return Source(names, stamps.guarding(reader), notices_changes=stamps.show_any_change, rows=rows)


def _open(paths: list[str], keys: list[dict[str, str]], csv: Mapping[str, Any] | None) -> _Opened:
    parquet = [path for path in paths if is_parquet(path)]
    if not parquet:
        files = read_csv(paths, csv)
        return files.names, files.batches, None
    if len(parquet) < len(paths):
        other = next(path for path in paths if path not in parquet)
        raise DataError(f"{parquet[0]!r} is a Parquet file, and {other!r} is not.")
    if csv is not None:
        raise TypeError(f"csv= is for CSV files, and {parquet[0]!r} is a Parquet file.")
    return _open_parquet(paths, _partition_values(keys))


def files_in(given: Sequence[Any]) -> list[str]:
    """The files that these paths, globs and folders stand for."""
    return [path for path, _ in _found(given)]


def _found(given: Sequence[Any]) -> list[tuple[str, dict[str, str]]]:
    return [pair for each in given for pair in _expanded(os.path.expanduser(os.fsdecode(each)))]


def _expanded(pattern: str) -> list[tuple[str, dict[str, str]]]:
    """Absolute paths, sorted, each with the key=value folders that the pattern left open."""
    if os.path.isfile(pattern):
        return [(os.path.abspath(pattern), {})]
    if os.path.isdir(pattern):
        root, matches = pattern, glob.glob(glob.escape(pattern) + "/**", recursive=True)
        # Spark and Hadoop leave such as _SUCCESS and _temporary beside the data.
        parts = {match: Path(match).relative_to(root).parts for match in matches}
        matches = [m for m in matches if not any(p[0] == "_" and "=" not in p for p in parts[m])]
    elif os.path.exists(pattern):
        raise DataError(f"{pattern!r} is not a regular file. Save its contents to one first.")
    else:
        root, matches = pattern, glob.glob(pattern, recursive=True)
        while any(mark in root for mark in "*?["):
            root = os.path.dirname(root)
    files = sorted(filter(os.path.isfile, matches))
    if not files:
        raise DataError(f"There is no file at {pattern!r}.")
    return [(os.path.abspath(path), _keys_in(os.path.relpath(path, root or "."))) for path in files]


def _keys_in(path: str) -> dict[str, str]:
    pairs = (folder.partition("=") for folder in Path(path).parent.parts)
    return {unquote(key): unquote(value) for key, sign, value in pairs if sign}


def _partition_values(keys: list[dict[str, str]]) -> list[dict[str, Any]]:
    """A key is a whole number if it is plainly one in every path, and otherwise text."""

    def is_whole(text: str) -> bool:
        return text.removeprefix("-").isdecimal() and text.isascii() and len(text) < 19

    texts = {k for own in keys for k, v in own.items() if v != _HIVE_NULL and not is_whole(v)}
    return [
        {k: None if v == _HIVE_NULL else v if k in texts else int(v) for k, v in own.items()}
        for own in keys
    ]


def is_parquet(path: str) -> bool:
    if path.lower().endswith(_PARQUET_SUFFIXES):
        return True
    with _reading(path), open(path, "rb") as file:
        if file.read(len(_PARQUET_MARK)) != _PARQUET_MARK:
            return False
        file.seek(-len(_PARQUET_MARK), os.SEEK_END)
        return file.read() == _PARQUET_MARK


def _open_parquet(paths: list[str], constants: list[dict[str, Any]]) -> _Opened:
    """Each file is read in its own types, so that none is narrowed to those of the first."""
    arrow, parquet = import_extra("pyarrow", "files"), import_extra("pyarrow.parquet", "files")

    @contextmanager
    def opened(path: str) -> Iterator[Any]:
        with (
            _reading(path, arrow.ArrowException),
            parquet.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file,
        ):
            yield file

    def batches(columns: Sequence[str]) -> Iterator[Any]:
        for path, keys in zip(paths, constants, strict=True):
            with opened(path) as file:
                own = set(file.schema_arrow.names)
                for name in columns:
                    if name not in own and name not in keys:
                        raise DataError(f"{path!r} has no column {name!r}.")
                stored = [name for name in columns if name in own]
                for batch in file.iter_batches(batch_rows(columns), columns=stored):
                    for name in (name for name in columns if name not in own):
                        batch = batch.append_column(name, arrow.repeat(keys[name], len(batch)))
                    yield batch

    with opened(paths[0]) as first:
        names = names_in(first.schema_arrow)
        rows = first.metadata.num_rows if len(paths) == 1 else None
    return [*names, *(key for key in constants[0] if key not in names)], batches, rows


@contextmanager
def _reading(path: str, fault: type[Exception] = OSError) -> Iterator[None]:
    try:
        yield
    except (OSError, fault) as error:
        raise DataError(f"{path!r} cannot be read: {error}") from error
