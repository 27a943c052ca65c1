"""New rows to predict or score, in memory or in a source."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, reduce
from itertools import chain
from operator import add
from typing import TYPE_CHECKING, Any

import numpy as np

from gramian.data.table import Table, is_table
from gramian.errors import collecting_warnings, warn

if TYPE_CHECKING:
    from gramian.data.sources.source import Header, Source


def source_of(
    data: Any,
    csv: Mapping[str, Any] | None,
    names: Callable[[], Sequence[str]],
    text: Sequence[str] | None = None,
) -> Source | None:
    """None for what is in memory, such as a table, an array or nested lists of numbers.

    A file is opened for what `names` gives, and for `text`, as `Wanted` describes them.
    """
    if csv is None and (is_table(data) or isinstance(data, Table) or _is_nested_numbers(data)):
        return None
    from gramian.data.sources.files.opened import Wanted
    from gramian.data.sources.opening import open_source

    return open_source(data, csv, Wanted(names(), text))


def _is_nested_numbers(data: Any) -> bool:
    if not isinstance(data, list | tuple | range):
        return False
    first = data[0] if data else None
    is_batch = is_table(first) and not (isinstance(first, np.ndarray) and first.dtype.names is None)
    return not (is_batch or isinstance(first, str | os.PathLike))


def each_table[Result](
    source: Source, wanted: Iterable[str], work: Callable[[Any], Result], *, here: bool = False
) -> list[Result]:
    """`work` on each batch, in order. It runs where the batch is, unless it must run `here`."""
    columns = source.header.among(wanted)
    step = partial(_on_batch, source.header, columns, work)
    with source.explaining():
        if here:
            results = [own for batch in source.read(columns) for own in step(*batch)]
        else:
            results = source.map_reduce(columns, step, partial(reduce, add), list) or []
    for message in dict.fromkeys(chain.from_iterable(messages for _, messages in results)):
        warn(message)
    return [result for result, _ in results]


def _on_batch[Result](
    header: Header,
    columns: Sequence[str],
    work: Callable[[Any], Result],
    native: Any,
    first_row: int,
) -> list[tuple[Result, list[str]]]:
    from gramian.data.sources.batch import BatchTable

    with collecting_warnings() as messages:
        return [(work(BatchTable(header, columns, native, first_row)), messages)]
