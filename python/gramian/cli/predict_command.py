"""`gramian predict`."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np

import gramian as gm
from gramian.arrays import Floats
from gramian.cli.arguments import UsageError
from gramian.cli.files import check_outputs, extension_of, input_files
from gramian.data.sources.batch import BatchTable
from gramian.data.sources.opening import read_tables
from gramian.data.sources.source import Header
from gramian.extras import import_extra
from gramian.formula import expressions as ex
from gramian.model.array_specification import ArraySpecification
from gramian.model.formula_specification import FormulaSpecification
from gramian.saving.atomic import written_whole

_INTERVAL_COLUMNS = ("fit", "lower", "upper", "se_fit")
_FORMATS = {"csv": "csv", "": "csv", "parquet": "parquet", "pq": "parquet"}


def run(arguments: Namespace) -> None:
    _check_usage(arguments)
    import_extra("pyarrow", "files")
    from gramian.cli.table_writers import write_csv, write_parquet

    output = arguments.output
    to_csv = _FORMATS[extension_of(output or "")] == "csv"
    fit = gm.load(arguments.model)
    needed = _columns_needed(fit, arguments)
    keys = [name for name in arguments.keep if to_csv and name not in needed]
    text = [*fit._results.specification.text_columns, *keys]
    with input_files(arguments.data) as paths:
        check_outputs([output], [arguments.model, *paths])
        batches = read_tables(paths, [*needed, *arguments.keep], arguments.csv or None, text)
        with nullcontext(sys.stdout.buffer) if output is None else written_whole(output) as file:
            tables = _predicted(fit, batches, list(needed), arguments, to_csv)
            (write_csv if to_csv else write_parquet)(tables, file)


def _check_usage(arguments: Namespace) -> None:
    if extension_of(arguments.output or "") not in _FORMATS:
        raise UsageError("--output needs a name that ends in .csv or .parquet.")
    if arguments.level is not None and arguments.interval is None:
        raise UsageError("--level needs --interval.")
    if arguments.weights is not None and arguments.interval != "prediction":
        raise UsageError("--weights needs --interval prediction.")
    for name in set(arguments.keep).intersection(_result_names(arguments)):
        raise UsageError(f"--keep cannot copy {name!r}, which is the name of a result.")


def _result_names(arguments: Namespace) -> tuple[str, ...]:
    return _INTERVAL_COLUMNS if arguments.interval else _INTERVAL_COLUMNS[:1]


def _columns_needed(fit: gm.Fit, arguments: Namespace) -> dict[str, ex.Column]:
    """Each as it was at the fit."""
    model = fit._results.specification
    needed: dict[str, ex.Column] = {}
    if isinstance(model, ArraySpecification):
        names = model.table_columns or model.predictors
        times = {time.place: time[1:] for time in model.times or ()}
        for place in map(model.predictors.index, model.term_labels):
            needed[names[place]] = ex.Column(names[place], *times.get(place, ("number", None)))
    elif isinstance(model, FormulaSpecification):
        needed.update(model.predictor_columns)
    weights = arguments.weights or model.weighting.precision
    if arguments.interval == "prediction" and weights:
        if arguments.weights is None and not model.weighting.precision_is_column:
            raise UsageError("After a weighted fit, a prediction interval needs --weights COLUMN.")
        needed.setdefault(weights, ex.Column(weights, "number"))
    return needed


def _predicted(
    fit: gm.Fit, batches: Iterable[Any], columns: list[str], arguments: Namespace, to_csv: bool
) -> Iterator[Any]:
    """An Arrow table for each batch, and an empty one if there are none."""
    import pyarrow as pa

    names = _result_names(arguments)
    rows = 0
    for batch in (batch for batch in batches if batch.num_rows):
        results = _results(fit, BatchTable(Header(tuple(columns)), columns, batch, rows), arguments)
        rows += batch.num_rows
        # In CSV a null would be a blank line, which most readers skip.
        arrays = [pa.array(values, from_pandas=not to_csv) for values in results]
        kept = {name: batch.column(name) for name in arguments.keep}
        yield pa.table(kept | dict(zip(names, arrays, strict=True)))
    if not rows:
        kept = {name: pa.array([], pa.string()) for name in arguments.keep}
        yield pa.table(kept | {name: np.empty(0) for name in names})


def _results(fit: gm.Fit, table: BatchTable, arguments: Namespace) -> list[Floats]:
    if arguments.interval is None:
        return [fit.predict(table)]
    level = arguments.level or 0.95
    frame = fit.predict(table, arguments.interval, level, weights=arguments.weights)
    return [frame[name].to_numpy() for name in _INTERVAL_COLUMNS]
