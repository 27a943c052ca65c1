"""Fits of rows that come in batches: files, lazy tables, streams and Dask.

opening, files, libraries, dask    what the caller gave becomes a `Source`
stamps                             files say for themselves that they have changed
batch, scopes                      the formula is bound to each batch on its own
findings, sketch, reduction        what a batch leaves behind, all of which merges
survey                             one batch's pass, and the model from all of them
fitting, accumulator               which passes run
passes, gathering                  the fitted rows again, for residuals and the rest
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gramian.data.table import require_table
from gramian.errors import DataError
from gramian.sources.accumulator import Accumulator
from gramian.sources.opening import open_source
from gramian.text import did_you_mean

__all__ = ["Accumulator", "tables_of"]


def tables_of(
    source: Any, columns: Sequence[str] | None, csv: Mapping[str, Any] | None = None
) -> Iterator[Any]:
    """The rows of any source or table, in order, as pandas, polars or Arrow tables.

    Each has at least `columns`; None asks for all. Files give `pyarrow.RecordBatch`es.
    """
    opened = open_source(source, csv)
    names = require_table(source, "source").names if opened is None else opened.names
    for name in columns or ():
        if name not in names:
            raise DataError(f"The source has no column {name!r}.{did_you_mean(name, names, repr)}")
    if opened is None:
        return iter([source])
    # With no column at all, some readers would lose count of the rows.
    return opened.read(names if columns is None else list(dict.fromkeys(columns)) or names[:1])
