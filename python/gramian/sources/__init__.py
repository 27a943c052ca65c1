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

__all__ = ["tables_of"]


def tables_of(
    source: Any, columns: Sequence[str] | None, csv: Mapping[str, Any] | None = None
) -> Iterator[Any]:
    """Read any source in batches, in order.

    Args:
        source: Anything that `lm` takes as its data.
        columns: Those that each batch must have; None asks for all.
        csv: For CSV files: explicit options of the reader, as for `lm`.

    Returns:
        An iterator of pandas, polars or Arrow tables. Files give `pyarrow.RecordBatch`es.
    """
    from gramian.sources.opening import read_tables

    return read_tables(source, columns, csv)
