"""Each kind of source, and what is peculiar to it."""

import io
import sys
import threading

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import gramian as gm
from gramian import progress
from gramian.data.sources import source
from gramian.sources import tables_of
from sources.stores import SALES, as_arrow, assert_close, assert_same_fit, pieces, write_parts

FORMULA = "y ~ x * g + factor(k) + flag"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(source, "_MOST_BATCH_ROWS", 128)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "parts").mkdir()
    write_parts(folder / "parts", pieces(SALES, 250))
    (folder / "parts" / "_SUCCESS").touch()
    pq.write_table(as_arrow(SALES), folder / "no suffix", row_group_size=170, compression="zstd")
    SALES.to_csv(folder / "whole.csv", index=False)
    for number, part in enumerate(pieces(SALES, 250)):
        part.to_csv(folder / f"{number}.csv.gz", index=False)
    return folder


class Exporter:
    def __arrow_c_stream__(self, requested_schema=None):
        return as_arrow(SALES).to_reader(99).__arrow_c_stream__()


def parts(folder):
    return sorted(map(str, (folder / "parts").glob("part*")))


AGAIN = {
    "Parquet": lambda folder: folder / "no suffix",
    "Parquet glob": lambda folder: f"{folder}/**/*.parquet",
    "folder": lambda folder: folder / "parts",
    "paths": parts,
    "CSV": lambda folder: str(folder / "whole.csv"),
    "compressed CSV glob": lambda folder: folder / "*.csv.gz",
    "polars": lambda folder: pl.scan_parquet(parts(folder)),
    "DuckDB": lambda folder: duckdb.connect().read_parquet(parts(folder)),
    "dataset": lambda folder: ds.dataset(parts(folder)),
    "filtered dataset": lambda folder: ds.dataset(parts(folder)).filter(ds.field("w") > 0),
    "dicts": lambda _: [dict(part.items()) for part in pieces(SALES, 250)],
}
ONCE = {
    "reader": lambda _: as_arrow(SALES).to_reader(99),
    "scanner": lambda folder: ds.dataset(parts(folder)).scanner(),
    "exporter": lambda _: Exporter(),
    "generator": lambda _: (part for part in pieces(SALES, 99)),
    "pandas chunks": lambda _: pd.read_csv(io.StringIO(SALES.to_csv()), chunksize=99),
}


@pytest.mark.parametrize("kind", AGAIN)
def test_sources_that_can_be_read_again(folder, kind):
    fit, expected = (
        gm.lm(FORMULA, data, weights="w", vcov=gm.Cluster("firm"))
        for data in (AGAIN[kind](folder), SALES)
    )
    assert_same_fit(fit, expected)
    assert_close(fit.residuals, expected.residuals)


@pytest.mark.parametrize("kind", ONCE)
def test_sources_that_cannot(folder, kind):
    fit = gm.lm(FORMULA, ONCE[kind](folder))
    assert_same_fit(fit, gm.lm(FORMULA, SALES))
    with pytest.raises(gm.DataError, match="read only once"):
        _ = fit.residuals


@pytest.mark.parametrize("kind", [*AGAIN, *ONCE, "table"])
def test_tables_of_gives_every_row_in_order(folder, kind):
    data = SALES if kind == "table" else (AGAIN | ONCE)[kind](folder)
    values = [np.asarray(table["k"]) for table in tables_of(data, ["y", "k"])]
    assert np.concatenate(values).tolist() == SALES.k.tolist()


def test_the_order_of_the_files_does_not_matter(folder):
    assert_same_fit(gm.lm(FORMULA, parts(folder)[::-1]), gm.lm(FORMULA, SALES))


def test_a_later_file_is_not_narrowed_to_the_types_of_the_first(tmp_path):
    first, second = pieces(SALES, 300)
    first = first.assign(z=first.z.round().astype("int8"), w=first.w.astype("float32"))
    write_parts(tmp_path, [first, second])
    whole = pd.concat([first, second])
    assert_same_fit(gm.lm("y ~ z + w", tmp_path), gm.lm("y ~ z + w", whole))


def test_partition_folders_are_columns(tmp_path):
    frame = SALES.replace({"west": "far/west"})
    pq.write_to_dataset(as_arrow(frame), tmp_path, ["g", "k"])
    for path in (tmp_path, tmp_path / "*/*/*.parquet", ds.dataset(tmp_path, partitioning="hive")):
        assert_same_fit(gm.lm("y ~ x + g + k", path), gm.lm("y ~ x + g + k", frame))


def test_declared_orders_survive_parquet_and_duckdb(tmp_path):
    frame = SALES.assign(g=pd.Categorical(SALES.g, ["west", "north", "south", "east"]))
    for data in (write_parts(tmp_path, pieces(frame, 590)), duckdb.connect().from_df(frame)):
        assert_same_fit(gm.lm("y ~ g", data), gm.lm("y ~ g", frame))


@pytest.mark.parametrize("kind", ["Parquet", "polars", "DuckDB", "dataset"])
def test_names_are_never_code_or_patterns(tmp_path, kind):
    names = {"x": 'a" + 1, "b', "z": "^.*$", "w": "k.w"}
    frame = SALES.rename(columns=names)
    (path,) = write_parts(tmp_path, [frame])
    data = {
        "Parquet": path,
        "polars": pl.from_pandas(frame).lazy(),
        "DuckDB": duckdb.connect().read_parquet(str(path)),
        "dataset": ds.dataset(path),
    }[kind]
    formula = "y ~ " + " + ".join(f"`{name}`" for name in names.values())
    assert_same_fit(gm.lm(formula, data), gm.lm(formula, frame))


def test_only_the_models_columns_are_read(tmp_path):
    (path,) = write_parts(tmp_path, [SALES])
    chunk = pq.read_metadata(path).row_group(0).column(list(SALES).index("z"))
    with open(path, "r+b") as file:
        file.seek(chunk.dictionary_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    assert_same_fit(gm.lm("y ~ x", path), gm.lm("y ~ x", SALES))
    with pytest.raises(gm.DataError, match=r"part-000\.parquet' cannot be read"):
        gm.lm("y ~ z", path)


def test_csv_options_reach_the_reader(tmp_path):
    SALES[["y", "z"]].to_csv(tmp_path / "bare.csv", index=False, header=False)
    fit = gm.lm("y ~ z", tmp_path / "bare.csv", csv={"header": False, "names": ["y", "z"]})
    assert_same_fit(fit, gm.lm("y ~ z", SALES))


def test_the_next_batch_is_read_while_this_one_is_in_use():
    second_is_read = threading.Event()

    def batches():
        yield from as_arrow(SALES[:9]).to_batches()
        second_is_read.set()
        yield from as_arrow(SALES[9:]).to_batches()

    tables = tables_of(pa.RecordBatchReader.from_batches(as_arrow(SALES).schema, batches()), ["y"])
    next(tables)
    assert second_is_read.wait(60)
    tables.close()
    assert not any(thread.name.startswith("gramian-reader") for thread in threading.enumerate())


def test_a_generator_may_refill_one_buffer():
    class Refilled:
        def __iter__(self):
            buffer = {"y": np.empty(100), "z": np.empty(100)}
            for part in pieces(SALES, 100):
                buffer["y"][:], buffer["z"][:] = part.y, part.z
                yield buffer

    assert_same_fit(gm.lm("y ~ ns(z, df = 3)", Refilled()), gm.lm("y ~ ns(z, df = 3)", SALES))


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(folder, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    gm.lm("y ~ x", folder / "no suffix")
    assert "/600" in screen.getvalue() if is_terminal else not screen.getvalue()


def test_what_cannot_be_read_says_why(folder, tmp_path):
    paths = write_parts(tmp_path, [SALES, SALES.drop(columns="x"), SALES[:0]])
    for data, message in [
        (tmp_path / "*.csv", "There is no file at"),
        (paths, r"part-001\.parquet' has no column 'x'"),
        (paths[2], "no rows to fit"),
        ([paths[0], folder / "whole.csv"], r"whole\.csv' is not"),
        (iter([]), "used up"),
        ([SALES, SALES[["y"]]], "from row 600 on has no column 'x'"),
        ([SALES, 3], "Each batch must be"),
    ]:
        with pytest.raises(gm.DataError, match=message):
            gm.lm("y ~ x", data)
    with pytest.raises(TypeError, match="must be a column's name"):
        gm.lm("y ~ x", paths[0], weights=SALES.w)
    for data in (SALES, paths[0]):
        with pytest.raises(TypeError, match="csv= is for"):
            gm.lm("y ~ x", data, csv={})


def test_a_missing_extra_gives_its_install_line(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ModuleNotFoundError, match=r"gramian\[files\]"):
        gm.lm("y ~ x", folder / "parts")


def test_importing_loads_no_reader(run_python):
    script = """
        import sys
        print({"dask", "duckdb", "pandas", "polars", "pyarrow", "tqdm"} & set(sys.modules))
    """
    assert run_python(script) == "set()"
