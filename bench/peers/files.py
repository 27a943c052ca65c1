"""Readers that only stream a file, and a fit that loads it whole."""

import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import statsmodels.api as sm

from problems import File
from race import Contender

STATSMODELS_SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
print(smf.ols(sys.argv[1], pandas.read_csv(sys.argv[2])).fit().summary())
"""


def drained(batches: Callable[[str], Iterable[Any]]) -> Contender:
    return lambda file: lambda: sum(map(len, batches(file.path)))


PARQUET_READERS = {
    "pyarrow": drained(lambda path: pq.ParquetFile(path, pre_buffer=False).iter_batches()),
    "polars": drained(lambda path: pl.scan_parquet(path).collect_batches()),
    "DuckDB": drained(lambda path: duckdb.read_parquet(path).to_arrow_reader(1 << 17)),
}
CSV_READERS = {
    "polars": drained(lambda path: pl.scan_csv(path).collect_batches()),
    "DuckDB": drained(lambda path: duckdb.read_csv(path).to_arrow_reader(1 << 17)),
}


def loaded_and_fitted(file: File) -> Callable[[], object]:
    read = pd.read_csv if file.path.endswith("csv") else pd.read_parquet

    def run() -> object:
        frame = read(file.path)
        return sm.OLS(frame.pop("y"), sm.add_constant(frame)).fit().bse

    return run


def python_process(*words: str) -> Contender:
    """With a file, its path is the last word."""
    return lambda file: partial(
        subprocess.run,
        [sys.executable, *words, *([file.path] if file else [])],
        check=True,
        capture_output=True,
    )
