"""The four engines. Each holds one table, and runs exported expressions on it."""

import contextlib
import datetime
import decimal
import os
import pwd
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import psycopg
import pytest

from gramian.export.dialects import DIALECTS
from gramian.export.polars import as_polars
from gramian.export.sql import as_sql
from quiet import quietly

NAMES = ["duckdb", "postgres", "sqlite", "polars"]


def as_floats(values):
    """None as NaN. An engine must give null for no number, and never NaN or an infinity."""
    floats = np.array(values, dtype=float)
    assert np.count_nonzero(~np.isfinite(floats)) == values.count(None), values
    return floats


class Polars:
    name = "polars"

    def load(self, table):
        self.table = table

    def export(self, fit):
        return fit.to_polars()

    def compile(self, node):
        return as_polars(node)

    def run(self, code):
        column = self.table.lazy().select(code).collect().to_series()
        assert column.dtype == pl.Float64
        return as_floats(column.to_list())


class Database:
    order = ""
    table = None

    def __init__(self, connection):
        self.connection = connection

    def export(self, fit):
        return fit.to_sql(self.name)

    def compile(self, node):
        return as_sql(node, DIALECTS[self.name])

    def run(self, code):
        rows = self.connection.execute(f"SELECT {code} FROM new_rows {self.order}").fetchall()
        return as_floats([value for (value,) in rows])

    def load(self, table):
        if table is not self.table:
            self.store(table)
            self.table = table

    def create(self, types):
        self.table = None
        quoted = ['"' + name.replace('"', '""') + '"' for name in types]
        columns = ", ".join(map(" ".join, zip(quoted, types.values(), strict=True)))
        self.connection.execute("DROP TABLE IF EXISTS new_rows")
        self.connection.execute(f"CREATE TABLE new_rows ({columns})")


class DuckDB(Database):
    name = "duckdb"

    def store(self, table):
        self.connection.register("given", table.to_arrow())
        self.connection.execute("CREATE OR REPLACE TABLE new_rows AS FROM given")


class SQLite(Database):
    name = "sqlite"

    def store(self, table):
        self.create(dict.fromkeys(table.columns, ""))
        nanoseconds = pl.selectors.datetime("ns")
        rows = table.with_columns(nanoseconds.dt.to_string("iso")).rows()
        insert = f"INSERT INTO new_rows VALUES ({', '.join('?' * table.width)})"
        self.connection.executemany(insert, [list(map(self.stored, row)) for row in rows])

    @staticmethod
    def stored(value):
        if isinstance(value, datetime.date | datetime.time):
            return str(value)
        if isinstance(value, datetime.timedelta):
            return value.total_seconds()
        return float(value) if isinstance(value, decimal.Decimal) else value


class PostgreSQL(Database):
    name = "postgres"
    # It puts a short row wherever a page has room.
    order = "ORDER BY row_place"

    def store(self, table):
        table = table.with_row_index("row_place")
        self.create({name: self.type_of(dtype) for name, dtype in table.schema.items()})
        with self.connection.cursor().copy("COPY new_rows FROM STDIN") as copy:
            for row in table.iter_rows():
                copy.write_row(row)

    @staticmethod
    def type_of(dtype):
        if dtype == pl.Datetime:
            return "timestamptz" if dtype.time_zone else "timestamp"
        if dtype in (pl.Decimal, pl.UInt64):
            return "numeric"
        types = {pl.Float64: "float8", pl.Float32: "real", pl.Boolean: "boolean", pl.Date: "date"}
        types |= {pl.Duration: "interval", pl.Time: "time"}
        return types.get(dtype.base_type(), "bigint" if dtype.is_integer() else "text")


@contextlib.contextmanager
def postgres_server():
    """A connection to a server of its own, which listens only on a socket in a temporary folder."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("no PostgreSQL server: install Debian's package postgresql")
    programs = found[-1].parent
    # pytest's own folders are closed to other users, and too deep for a socket's path.
    with tempfile.TemporaryDirectory(prefix="gramian-") as folder:
        user = {}
        if os.geteuid() == 0:  # The server refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            shutil.chown(folder, nobody.pw_uid)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=60, **user)
            assert done.returncode == 0, done.stderr

        run("initdb", "--no-sync", "--auth=trust", "--no-locale", "-E", "UTF8", "-U", "tester")
        options = f"-k {folder} -p 5432 -c listen_addresses= -c fsync=off"
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", options, "start")
        try:
            address = {"host": folder, "port": 5432, "user": "tester", "dbname": "postgres"}
            with psycopg.connect(**address, autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@contextlib.contextmanager
def started(name):
    if name == "polars":
        yield Polars()
    elif name == "duckdb":
        with duckdb.connect(config={"threads": 1}) as connection:
            yield DuckDB(connection)
    elif name == "postgres":
        with postgres_server() as connection:
            yield PostgreSQL(connection)
    else:
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            # The default, which some builds raise.
            connection.setlimit(sqlite3.SQLITE_LIMIT_EXPR_DEPTH, 1000)
            yield SQLite(connection)


def assert_close(found, expected, label=""):
    """To 10 digits of each value, or of a hundredth of the typical one where terms cancel."""
    sizes = np.abs(expected[np.isfinite(expected)])
    floor = 1e-12 * np.median(sizes) if sizes.size else 0
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=floor, err_msg=label)


def assert_predicts(engine, fit, table):
    """Returns the predictions, which are not all missing."""
    engine.load(table)
    expected = quietly(fit.predict, table)
    assert np.isfinite(expected).any()
    assert_close(engine.run(engine.export(fit)), expected, str(list(fit.coef.index[:4])))
    return expected
