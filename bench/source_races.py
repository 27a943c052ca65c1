"""`gm.lm` on files and on Dask. Run as a script, it prints the peak memory of Parquet fits."""

import subprocess
import sys
import weakref
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import gramian as gm
from race import Race

_ROW_GROUP = 1_000_000


def rows_of(seed: int, rows: int, predictors: int) -> pd.DataFrame:
    values = np.random.default_rng(seed).standard_normal((predictors + 1, rows))
    values[-1] += values[:-1].sum(axis=0)
    return pd.DataFrame(values.T, columns=[*(f"x{j}" for j in range(predictors)), "y"])


class File:
    """It is deleted with this object."""

    def __init__(self, name: str, writer: Any, rows: int, predictors: int = 10) -> None:
        self._folder = TemporaryDirectory()
        self.path = str(Path(self._folder.name, name))
        with writer(self.path, pa.table(rows_of(0, 1, predictors)).schema) as file:
            for seed in range(rows // _ROW_GROUP):
                file.write_table(pa.table(rows_of(seed, _ROW_GROUP, predictors)))


# Random floats gain nothing from a dictionary.
parquet_file = partial(File, "rows.parquet", partial(pq.ParquetWriter, use_dictionary=False))


def fit(file: File) -> Any:
    return lambda: gm.lm("y ~ .", file.path).se


def drained(batches: Any) -> Any:
    return lambda file: lambda: sum(map(len, batches(file.path)))


def pandas_and_statsmodels(file: File) -> Any:
    import statsmodels.api as sm

    def run() -> Any:
        frame = pd.read_csv(file.path)
        return sm.OLS(frame.pop("y"), sm.add_constant(frame)).fit().bse

    return run


class Cluster:
    """Two worker processes on loopback, which hold 20M x 20 as a frame."""

    def __init__(self) -> None:
        import dask.dataframe as dd
        from distributed import Client, wait

        self.client = Client(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
        )
        self.frame = dd.from_map(rows_of, range(40), args=(500_000, 20)).persist()
        wait(self.frame)
        weakref.finalize(self, self.client.close)


def dask_lstsq(cluster: Cluster) -> Any:
    import dask.array as da
    from distributed import wait

    values = cluster.frame.assign(one=1.0).to_dask_array(lengths=True)
    X, y = values[:, [21, *range(20)]].persist(), values[:, 20].persist()
    wait([X, y])
    return lambda: da.linalg.lstsq(X, y)[0].compute()


RACES = [
    Race(
        "Parquet, 20M x 10, against only streaming it",
        partial(parquet_file, 20_000_000),
        ours={"path": fit},
        peers={
            "pyarrow": drained(lambda path: pq.ParquetFile(path, pre_buffer=False).iter_batches()),
            "polars": drained(lambda path: pl.scan_parquet(path).collect_batches()),
            "DuckDB": drained(lambda path: duckdb.read_parquet(path).to_arrow_reader(1 << 17)),
        },
        target=1 / 1.25,
    ),
    Race(
        "CSV, 5M x 10, against only scanning it",
        partial(File, "rows.csv", pyarrow.csv.CSVWriter, 5_000_000),
        ours={"path": fit},
        peers={"DuckDB": drained(lambda path: duckdb.read_csv(path).to_arrow_reader(1 << 17))},
        target=1 / 1.25,
        beside={"pandas and statsmodels": pandas_and_statsmodels},
    ),
    Race(
        "Dask, 20M x 20 in the workers' memory",
        Cluster,
        ours={"DataFrame": lambda cluster: lambda: gm.lm("y ~ .", cluster.frame).se},
        peers={"dask.array.linalg.lstsq": dask_lstsq},
        target=3,
    ),
]

# Linux's ru_maxrss would count what the parent held when it forked.
_PEAK = """
import sys, gramian as gm
str(gm.lm("y ~ .", sys.argv[1]).summary())
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""

if __name__ == "__main__":
    for rows in (5_000_000, 50_000_000):
        file = parquet_file(rows)
        kilobytes = int(subprocess.check_output([sys.executable, "-c", _PEAK, file.path]))
        print(f"{rows:,} x 10 from Parquet: a peak of {kilobytes * 1024 / 1e6:.0f} MB")
