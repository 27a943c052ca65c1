"""The command line as a whole process, and the CSV reader against DuckDB's bare scan."""

import compileall
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pyarrow as pa
from pyarrow import csv

import gramian as gm
from gramian.data.csv import read_csv
from race import Contender, Race

FORMULA = "x0 ~ x1 + x2 + x3 + group"
SCRIPT = """
import sys, pandas, statsmodels.formula.api as smf
print(smf.ols(sys.argv[1], pandas.read_csv(sys.argv[2])).fit().summary())
"""


class CsvFile:
    def __init__(self, rows: int, *, with_text: bool) -> None:
        rng = np.random.default_rng(0)
        columns = {f"x{j}": rng.normal(size=rows).round(6) for j in range(10)}
        if with_text:
            columns["group"] = rng.choice(["a", "b", "c"], rows)
        self._folder = TemporaryDirectory()
        self.path = str(Path(self._folder.name, "data.csv"))
        csv.write_csv(pa.table(columns), self.path)


def process(*words: str) -> Contender:
    return lambda file: partial(
        subprocess.run,
        [sys.executable, *words, FORMULA, file.path],
        check=True,
        capture_output=True,
    )


def read(path: str) -> int:
    files = read_csv([path])
    return sum(batch.num_rows for batch in files.batches(files.names))


def scan(path: str) -> int:
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        return sum(batch.num_rows for batch in connection.read_csv(path).to_arrow_reader(1 << 17))


# An installed package has its bytecode, as the peers do. A checkout may not.
compileall.compile_dir(Path(gm.__file__).parent, quiet=1)

RACES = [
    Race(
        "gramian fit, whole process, 400 rows",
        partial(CsvFile, 400, with_text=True),
        {"CSV": process("-m", "gramian", "fit")},
        {"statsmodels": process("-c", SCRIPT)},
        2,
    ),
    Race(
        "Reading CSV, 5M x 10",
        partial(CsvFile, 5_000_000, with_text=False),
        {"CSV": lambda file: partial(read, file.path)},
        {"DuckDB's scan": lambda file: partial(scan, file.path)},
        1 / 1.25,
    ),
]
