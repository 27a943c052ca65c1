"""The files that a path, a glob or a folder stands for."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from gramian.errors import DataError

_TABLE_READERS = {
    "a Delta table": "polars.scan_delta(path)",
    "an Iceberg table": "polars.scan_iceberg(table)",
    "a Hudi table": "the record batches that the hudi package reads",
}


class FoundFile(NamedTuple):
    path: str
    partition: dict[str, str]
    """From the `key=value` folders below the given folder, or below a glob's first wildcard."""


def find_files(pattern: str) -> list[FoundFile]:
    """The matching files by absolute path, in natural order: part.2 comes before part.10."""
    if os.path.isfile(pattern):
        return [FoundFile(os.path.abspath(pattern), {})]
    if os.path.isdir(pattern):
        root, wildcards = pattern, ["**"]
    elif os.path.exists(pattern):
        raise DataError(f"{pattern!r} is not a regular file. Save its contents to one first.")
    else:
        root, wildcards = pattern, []
        while any(mark in root for mark in "*?["):
            root, name = os.path.split(root)
            wildcards.insert(0, name)
    root = os.path.abspath(root)
    matches = glob.glob("/".join(wildcards), root_dir=root, recursive=True)
    files = [
        file
        for file in sorted(set(map(Path, matches)), key=_natural_order)
        if os.path.isfile(Path(root, file)) and not _is_bookkeeping(file, wildcards)
    ]
    if not files:
        raise DataError(f"There is no file at {pattern!r}.")
    paths = [os.path.abspath(Path(root, file)) for file in files]
    _refuse_table_formats(paths)
    return list(map(FoundFile, paths, map(_partition, files), strict=True))


def _natural_order(file: Path) -> list[tuple[list[str | int], str]]:
    """Runs of digits compare as numbers. The name itself breaks a tie, as of 1 and 01."""

    def runs(name: str) -> list[str | int]:
        return [int(run) if i % 2 else run for i, run in enumerate(re.split(r"([0-9]+)", name))]

    return [(runs(name), name) for name in file.parts]


def _is_bookkeeping(file: Path, wildcards: Sequence[str]) -> bool:
    """Spark and Hadoop leave such as `_SUCCESS` and `_temporary/` beside the data.

    As with a leading dot, a glob matches such a name only if it spells out the underscore.
    """
    explicit = [wildcard for wildcard in wildcards if wildcard.startswith("_")]
    return any(
        name.startswith("_")
        and "=" not in name
        and not any(fnmatchcase(name, wildcard) for wildcard in explicit)
        for name in file.parts
    )


def _partition(file: Path) -> dict[str, str]:
    pairs = (folder.partition("=") for folder in file.parent.parts)
    return {unquote(key): unquote(value) for key, sign, value in pairs if sign}


def _refuse_table_formats(paths: Iterable[str]) -> None:
    """These formats keep deleted and overwritten rows on disk. Only their logs say which count."""
    parents = {Path(parent).resolve() for parent in set(map(os.path.dirname, paths))}
    for folder in sorted({folder for parent in parents for folder in (parent, *parent.parents)}):
        if os.path.isdir(folder / "_delta_log"):
            raise _not_plain_files(folder, "a Delta table")
        if os.path.isdir(folder / ".hoodie"):
            raise _not_plain_files(folder, "a Hudi table")
        if folder.name in ("data", "metadata") and glob.glob(
            "metadata/*.metadata.json*", root_dir=folder.parent
        ):
            raise _not_plain_files(folder.parent, "an Iceberg table")


def _not_plain_files(folder: Path, kind: str) -> DataError:
    return DataError(
        f"{str(folder)!r} is {kind}, whose files may hold rows that were deleted or overwritten. "
        f"Pass {_TABLE_READERS[kind]} instead."
    )
