"""Files, streams and the command line."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

import gramian as gm
from ours import fitting, read_results
from peers.files import (
    CSV_READERS,
    PARQUET_READERS,
    STATSMODELS_SCRIPT,
    loaded_and_fitted,
    python_process,
)
from problems import File, Problem
from race import Race, calling, shape_name
from sweep import Draw

FORMATS = {"parquet": (ParquetWriter, PARQUET_READERS), "csv": (CSVWriter, CSV_READERS)}


def write(suffix: str, shape: tuple[int, int], seed: int) -> File:
    return File(f"rows.{suffix}", FORMATS[suffix][0], [Problem(*shape, seed).frame.round(4)])


def in_batches(shape: tuple[int, int], seed: int, rows: int) -> list[Any]:
    return pa.table(Problem(*shape, seed).frame).to_batches(rows)


def accumulated(batches: list[Any]) -> object:
    accumulator = gm.Accumulator("y ~ .")
    for batch in batches:
        accumulator.update(batch)
    return read_results(accumulator.fit())


def summed_by_hand(batches: list[Any]) -> object:
    gram = 0
    for batch in batches:
        block = np.vstack([np.ones(len(batch)), *(c.to_numpy() for c in batch.columns)])
        gram += block @ block.T
    inverse = np.linalg.inv(gram[:-1, :-1])
    return inverse @ gram[:-1, -1], inverse.diagonal()


def races(draw: Draw) -> Iterator[Race]:
    for suffix, (_, readers) in FORMATS.items():
        for shape in draw.small_and_large(cells=1.5e7):
            yield Race(
                f"{suffix}, {shape_name(*shape)}",
                partial(write, suffix, shape, draw.seed()),
                {"path": calling(lambda file: fitting("y ~ .")(file.path))},
                {"pandas and statsmodels": loaded_and_fitted},
                beside={f"only reading by {name}": reader for name, reader in readers.items()},
            )
    for shape in draw.small_and_large(cells=3e6):
        formula = Problem(1, shape[1]).formula
        yield Race(
            f"gramian fit, whole process, {shape_name(*shape)}",
            partial(write, "csv", shape, draw.seed()),
            {"CSV": python_process("-m", "gramian", "fit", formula)},
            {"statsmodels": python_process("-c", STATSMODELS_SCRIPT, formula)},
        )
    for rows in draw.spread(1000, 300_000, 2):
        shape = draw.small_and_large(cells=1.5e7)[1]
        yield Race(
            f"batches of {rows}, {shape_name(*shape)}",
            partial(in_batches, shape, draw.seed(), rows),
            {
                "Accumulator": calling(accumulated),
                "stream": calling(lambda batches: fitting("y ~ .")(iter(batches))),
            },
            {"NumPy": calling(summed_by_hand)},
        )
