"""Each reader finds the right rows and columns, and gives them the meaning they had in memory."""

import datetime as dt
import tomllib
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import gramian as gm
from gramian.data.polars_columns import OLDEST_POLARS
from gramian.sources import tables_of
from sources.stores import as_arrow, assert_close, assert_same_fit, pieces, write_parts

ROWS = 120
ROW = np.arange(ROWS)
PLAIN = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["y", "x"])

# Each takes a folder of Parquet files.
OWN_READER = {
    "folder": lambda folder: folder,
    "glob": lambda folder: folder / "*.parquet",
    "paths": lambda folder: sorted(folder.iterdir()),
}
DATASETS = {
    "dataset": ds.dataset,
    "filtered dataset": lambda folder: ds.dataset(folder).filter(ds.field("y").is_valid()),
}
ARROW_READERS = {
    **OWN_READER,
    **DATASETS,
    "scanner": lambda folder: ds.dataset(folder).scanner(),
    "table": pq.read_table,
    "batches": lambda folder: pq.read_table(folder).to_batches(50),
}


def each_of(readers):
    return pytest.mark.parametrize("read", readers.values(), ids=readers)


def assert_as_in_memory(formula, source, table, **options):
    assert_same_fit(gm.lm(formula, source, **options), gm.lm(formula, table, **options))


def column_of(source, name):
    return pa.chunked_array([batch[name] for batch in tables_of(source, [name])])


def write_under(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        PLAIN.to_parquet(folder / name)


SHOPS = pd.DataFrame(np.random.default_rng(1).random((12, 3)), columns=["area", "rent", "age"])
SHOPS.insert(0, "shop", range(12))
VISITS = PLAIN.assign(shop=ROW % 12, row=ROW)


def joined(shops, on="shop", how="inner"):
    database = duckdb.connect()
    visits = database.from_df(VISITS).set_alias("visits")
    return visits.join(database.from_df(shops).set_alias("shops"), on, how)


@pytest.mark.parametrize("how", ["inner", "left", "right", "outer"])
@pytest.mark.parametrize("then", [lambda r: r, lambda r: r.filter("true"), lambda r: r.order("y")])
def test_a_duckdb_join_is_fitted_on_the_columns_that_are_named(how, then):
    assert_as_in_memory("y ~ area + age", then(joined(SHOPS, how=how)), VISITS.merge(SHOPS))


@pytest.mark.parametrize("name", ['a", 1 as "b', "*", "#1", "visits.x", "X", "select", "0; --"])
def test_a_name_in_a_duckdb_join_is_never_sql(name):
    shops = SHOPS.rename(columns={"rent": name})
    assert_as_in_memory(f"y ~ x + `{name}`", joined(shops), VISITS.merge(shops))


def test_a_name_on_both_sides_of_a_duckdb_join_is_refused_only_if_it_is_used():
    relation = joined(SHOPS.rename(columns={"area": "x"}), "visits.shop = shops.shop")
    assert_as_in_memory("y ~ rent", relation, VISITS.merge(SHOPS))
    for use in (lambda: gm.lm("y ~ x", relation), lambda: tables_of(relation, ["x"])):
        with pytest.raises(gm.DataError, match="more than one column named 'x'"):
            use()


def test_a_sorted_duckdb_relation_keeps_its_order():
    assert column_of(joined(SHOPS).order("row desc"), "row").to_pylist() == ROW[::-1].tolist()


@each_of(ARROW_READERS | {"Dask": dd.read_parquet})
@pytest.mark.parametrize("index", [["row"], ["shop", "row"]])
def test_a_dot_leaves_out_a_stored_pandas_index(tmp_path, read, index):
    frame = VISITS.set_index(index)
    frame.to_parquet(tmp_path / "a.parquet", index=True)
    assert_as_in_memory("y ~ .", read(tmp_path), frame)


def test_a_dot_leaves_out_the_index_that_dask_stores(tmp_path):
    dd.from_pandas(PLAIN, 3).to_parquet(tmp_path)
    assert_as_in_memory("y ~ .", tmp_path, PLAIN)


@each_of(ARROW_READERS)
def test_a_stored_pandas_index_can_be_read_by_name(tmp_path, read):
    VISITS.set_index("shop").to_parquet(tmp_path / "a.parquet")
    fit = gm.lm("y ~ shop", VISITS)
    predicted = [fit.predict(table) for table in tables_of(read(tmp_path), ["shop"])]
    assert_close(np.concatenate(predicted), fit.fitted)


def test_a_model_may_name_the_pandas_index_in_an_arrow_table():
    table = pa.table(VISITS.set_index("shop"))
    assert_as_in_memory("y ~ . + shop", table, VISITS[["y", "x", "row", "shop"]])
    assert_as_in_memory("y ~ x", table, VISITS, vcov=gm.Cluster("shop"))


@each_of(OWN_READER | DATASETS)
def test_a_model_may_name_the_pandas_index_in_a_file(tmp_path, read):
    VISITS.set_index("shop").to_parquet(tmp_path / "a.parquet")
    assert_as_in_memory("y ~ . | shop", read(tmp_path), VISITS)
    assert_as_in_memory("y ~ x", read(tmp_path), VISITS, vcov=gm.Cluster("shop"))


@pytest.mark.parametrize("name", ["part.{}.parquet", "day={}/a.parquet", "{}.csv"])
@pytest.mark.parametrize("pattern", ["", "**/*.*"])
def test_numbered_files_are_read_in_the_order_of_their_numbers(tmp_path, name, pattern):
    for number, part in enumerate(pieces(VISITS, 10)):
        path = tmp_path / name.format(number)
        path.parent.mkdir(exist_ok=True)
        (part.to_csv if path.suffix == ".csv" else part.to_parquet)(path, index=False)
    assert column_of(tmp_path / pattern, "row").to_pylist() == ROW.tolist()


def test_a_list_of_files_keeps_its_own_order(tmp_path):
    paths = write_parts(tmp_path, pieces(VISITS, 60))[::-1]
    assert column_of(paths, "row").to_pylist() == np.roll(ROW, 60).tolist()


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("_delta_log/0.json", "Delta table.*scan_delta"),
        ("metadata/v1.metadata.json", "Iceberg table.*scan_iceberg"),
        (".hoodie/hoodie.properties", "Hudi table.*hudi package"),
    ],
)
@pytest.mark.parametrize("pattern", ["t", "t/data/k=1", "t/**/*.parquet", "*/data/*/*", "."])
def test_a_table_with_a_log_is_not_read_as_plain_files(tmp_path, log, message, pattern):
    write_under(tmp_path, "t/data/k=1/a.parquet", f"t/{log}")
    with pytest.raises(gm.DataError, match=message):
        gm.lm("y ~ x", tmp_path / pattern)
    assert_as_in_memory("y ~ x", tmp_path / "t/data/k=1/a.parquet", PLAIN)


def test_folders_named_data_and_metadata_are_not_yet_an_iceberg_table(tmp_path):
    write_under(tmp_path, "data/a.parquet", "metadata/about.json")
    assert_as_in_memory("y ~ x", tmp_path / "data", PLAIN)


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("", 2),
        ("**", 2),
        ("**/*.parquet", 2),
        ("**/**/*.parquet", 2),
        ("*", 1),
        ("_*.parquet", 1),
        ("_temporary", 1),
        ("_temporary/*/*.parquet", 1),
    ],
)
def test_bookkeeping_files_are_skipped_unless_they_are_asked_for(tmp_path, pattern, files):
    skipped = ["_temporary/0/a.parquet", ".staging/a.parquet", "_b.parquet"]
    write_under(tmp_path / "_root", "a.parquet", "_k=1/a.parquet", *skipped)
    assert gm.lm("y ~ x", tmp_path / "_root" / pattern).nobs == files * ROWS


NOON = dt.datetime(2024, 2, 29, 12)
KEYS = {
    "integers": [-3, 0, 2**62],
    "floats": [0.5, 2.0, 1e-7, 1e20],
    "logicals": [True, False],
    "dates": [dt.date(2024, 2, 29), dt.date(1999, 1, 1), None],
    "datetimes": [NOON, NOON.replace(microsecond=5)],
    "instants": [NOON.replace(tzinfo=dt.UTC), NOON.replace(hour=1, tzinfo=dt.UTC)],
    "leading zeros": ["01067", "20095"],
    "long IDs": ["1" * 25, "2" * 25],
    "versions": ["1.1", "1.10"],
    "codes with an e": ["1e5", "23"],
    "impossible dates": ["2023-02-29", "2023-03-01"],
    "escaped text": ["a/b=c", "é %", None],
}


def write_with_arrow(table, folder):
    pq.write_to_dataset(table, folder, ["key"])


def write_with_duckdb(table, folder):
    database = duckdb.connect()
    database.execute("set timezone = 'UTC'")
    database.from_arrow(table).write_parquet(str(folder), partition_by=["key"])


def write_with_polars(table, folder):
    pl.from_arrow(table).write_parquet(folder, partition_by=["key"])


@pytest.mark.parametrize("write", [write_with_arrow, write_with_duckdb, write_with_polars])
@pytest.mark.parametrize("values", KEYS.values(), ids=KEYS)
def test_a_partition_key_keeps_its_type_and_values(tmp_path, values, write):
    table = pa.table({"row": range(len(values)), "key": values})
    write(table, tmp_path / "t")
    for source in (tmp_path / "t", tmp_path / "t/*/*.parquet"):
        keys = column_of(source, "key").take(np.argsort(column_of(source, "row"))).to_pylist()
        assert [(type(key), key) for key in keys] == [(type(key), key) for key in values]


@pytest.mark.parametrize(
    ("key", "formula"),
    [
        (np.where(ROW % 2, "9", "10"), "y ~ factor(key)"),
        (pd.Categorical(ROW % 3 * 5), "y ~ key"),
    ],
)
def test_a_partition_key_keeps_the_type_that_pandas_recorded(tmp_path, key, formula):
    frame = PLAIN.assign(key=key)
    frame.to_parquet(tmp_path, partition_cols=["key"])
    assert_as_in_memory(formula, tmp_path, frame)


@each_of(ARROW_READERS)
@pytest.mark.parametrize(
    "levels", [[2, 9, 10], [0.5, 2.0, 10.5], [dt.date(2024, 1, day) for day in (1, 2, 10)]]
)
def test_a_categorical_of_any_type_stays_a_factor(tmp_path, read, levels):
    # The reference level comes only in the last file.
    codes = np.where(ROW < 100, 1 + ROW % 2, ROW % 3 - 1)
    frame = PLAIN.assign(c=pd.Categorical.from_codes(codes, levels))
    write_parts(tmp_path, pieces(frame, 50))
    assert_as_in_memory("y ~ c", read(tmp_path), frame)


PERIODS = PLAIN.assign(p=pd.Series(pd.period_range("1960", periods=ROWS, freq="Q-JUN")).shift())


@each_of(ARROW_READERS | {"Dask": dd.read_parquet})
def test_a_period_counts_days(tmp_path, read):
    write_parts(tmp_path, pieces(PERIODS, 50))
    assert_as_in_memory("y ~ p", read(tmp_path), PERIODS)


@pytest.mark.parametrize(
    "source", ["path", "pq.read_table(path)", "ds.dataset(path)", "ds.dataset(path).scanner()"]
)
def test_a_period_counts_days_before_pandas_has_registered_its_type(tmp_path, run_python, source):
    script = f"""
        import sys, pyarrow.dataset as ds, pyarrow.parquet as pq
        path = sys.argv[1]
        print(gm.lm("y ~ p", {source}).coef["p"])
    """
    slope = run_python(script, *write_parts(tmp_path, [PERIODS]))
    assert_close(float(slope), gm.lm("y ~ p", PERIODS).coef["p"])


def test_a_period_counts_days_in_polars():
    ordinals = pl.Series([None if pd.isna(period) else period.ordinal for period in PERIODS.p])
    periods = ordinals.ext.to(pl.Extension("pandas.period", pl.Int64(), '{"freq": "Q-JUN"}'))
    frame = pl.from_pandas(PLAIN).with_columns(p=periods)
    for source in (frame, frame.lazy()):
        assert_as_in_memory("y ~ p", source, PERIODS)


def test_a_period_of_an_unknown_frequency_is_refused():
    marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "?"}'}
    table = as_arrow(PLAIN).append_column(pa.field("p", pa.int64(), metadata=marks), [ROW])
    with pytest.raises(gm.DataError, match=r"'p' holds periods.*as dates"):
        gm.lm("y ~ p", table)


@each_of(OWN_READER | {"dataset": ds.dataset})
def test_int96_timestamps_reach_from_the_year_1_to_9999(tmp_path, read):
    ends = [dt.datetime(year, 1, 1, microsecond=7) for year in (1, 2020, 9999)] * (ROWS // 3)
    table = as_arrow(PLAIN).append_column("end", [ends])
    pq.write_table(table, tmp_path / "a.parquet", 50, use_deprecated_int96_timestamps=True)
    assert column_of(read(tmp_path), "end").to_pylist() == ends
    assert_as_in_memory("y ~ end", read(tmp_path), table)


def test_int96_timestamps_are_read_from_only_a_datasets_own_rows(tmp_path):
    table = pa.table({"end": [dt.datetime(9000 + row, 1, 1) for row in range(6)]})
    (tmp_path / "k=3").mkdir()
    pq.write_table(table, tmp_path / "k=3/a.parquet", 2, use_deprecated_int96_timestamps=True)
    whole = ds.dataset(tmp_path, partitioning="hive")
    second = next(whole.get_fragments()).subset(row_group_ids=[1])
    part = ds.FileSystemDataset([second], whole.schema, whole.format, whole.filesystem)
    (batch,) = tables_of(part, ["end", "k"])
    assert batch.to_pydict() == table[2:4].to_pydict() | {"k": [3, 3]}


@each_of(OWN_READER | DATASETS)
def test_other_timestamps_keep_their_nanoseconds(tmp_path, read):
    write_parts(tmp_path, [PLAIN.assign(t=ROW.astype("M8[ns]"))])
    assert column_of(read(tmp_path), "t").cast("int64").to_pylist() == ROW.tolist()


@pytest.mark.parametrize("infinity", ["infinity", "-infinity"])
@pytest.mark.parametrize("dtype", ["date", "timestamp", "timestamp_ns", "timestamptz"])
@pytest.mark.parametrize("formula", ["y ~ day", "y ~ I(day - start)"])
def test_an_infinite_date_is_refused(tmp_path, infinity, dtype, formula):
    relation = duckdb.connect().sql(
        f"select sin(i) y, '2020-01-01'::{dtype} as start, (case i when 3 then null when 7 then "
        f"'{infinity}' else '2024-01-1' || i end)::{dtype} as day from range(10) t(i)"
    )
    relation.write_parquet(path := str(tmp_path / "a.parquet"))
    table = relation.to_arrow_table()
    sources = [relation, path, table, pl.from_arrow(table), pl.scan_parquet(path)]
    for source in [*sources, {name: table[name].to_numpy() for name in table.column_names}]:
        with pytest.raises(gm.DataError, match="'day' holds an infinite date"):
            gm.lm(formula, source)
    assert gm.lm(formula, relation.filter("isfinite(day)")).nobs == 8


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_the_last_timestamp_of_pandas_is_refused_too(zone):
    days = pd.Series(ROW.astype("M8[D]").astype("M8[ns]")).mask(ROW == 70, pd.Timestamp.max)
    frame = PLAIN.assign(day=days.dt.tz_localize(zone))
    for source in (frame, dd.from_pandas(frame, 2)):
        with pytest.raises(gm.DataError, match="'day' holds an infinite date"):
            gm.lm("y ~ day", source)


@each_of(OWN_READER | DATASETS)
def test_a_page_that_fails_its_checksum_is_refused(tmp_path, read):
    path = tmp_path / "a.parquet"
    PLAIN.to_parquet(path, compression=None, use_dictionary=False, write_page_checksum=True)
    assert_as_in_memory("y ~ x", read(tmp_path), PLAIN)
    value = PLAIN.x[5]
    path.write_bytes(path.read_bytes().replace(value.tobytes(), (-value).tobytes()))
    with pytest.raises(gm.DataError, match=r"cannot be read.*checksum"):
        gm.lm("y ~ x", read(tmp_path))


@pytest.mark.parametrize("hold", [pl.DataFrame, pl.LazyFrame, lambda t: pl.DataFrame(t).to_dict()])
@pytest.mark.parametrize("version", ["0.20.31", "1.9.0", "1.36.0b2"])
def test_an_old_polars_is_told_the_version_that_is_needed(monkeypatch, hold, version):
    table = hold(PLAIN)
    monkeypatch.setattr(pl, "__version__", version)
    with pytest.raises(ImportError, match=f"polars {OLDEST_POLARS} or later.* is {version}"):
        gm.lm("y ~ x", table)


def test_the_polars_extra_asks_for_the_version_that_is_needed():
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert settings["project"]["optional-dependencies"]["polars"] == [f"polars>={OLDEST_POLARS}"]
