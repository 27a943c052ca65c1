import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gramian as gm

ROWS = {"row": list(range(100)), "g": [f"g{row}" for row in range(100)]}


def cells(table, name="row"):
    return np.asarray(table[name]).tolist()


def test_the_sides_share_out_the_rows_in_their_order():
    training, test = map(cells, gm.train_test_split(ROWS))
    assert len(test) == 20
    assert sorted(training + test) == ROWS["row"]
    assert (training, test) == (sorted(training), sorted(test))


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(ROWS, index=[7] * 100),
        pl.DataFrame(ROWS),
        pa.table(ROWS),
        pa.record_batch(ROWS),
        pa.table(ROWS).cast(pa.schema({"row": pa.int8(), "g": pa.string_view()})),
        pd.DataFrame(ROWS).to_records(),
        {"row": range(100), "g": pd.Series(ROWS["g"])},
        {"row": pl.Series(ROWS["row"]), "g": pa.array(ROWS["g"])},
        {"row": np.arange(100), "g": pd.Categorical(ROWS["g"])},
    ],
    ids=lambda table: type(table).__name__,
)
def test_a_seed_takes_the_same_rows_of_any_table_and_keeps_its_type(table):
    smallest_keys = sorted(np.random.PCG64(3).random_raw(100).argsort()[:20].tolist())
    training, test = gm.train_test_split(table, seed=3)
    assert type(training) is type(test) is type(table)
    assert cells(test) == smallest_keys
    assert cells(training, "g") == [f"g{row}" for row in range(100) if row not in smallest_keys]


@pytest.mark.parametrize(("size", "rows"), [(0.07, 7), (0.071, 8), (1e-12, 1), (1, 1), (99, 99)])
def test_the_size_is_a_share_rounded_up_or_a_count(size, rows):
    assert len(cells(gm.train_test_split(ROWS, size)[1])) == rows


@pytest.mark.parametrize(
    ("data", "size", "words"),
    [
        (ROWS, 1.0, "between 0 and 1"),
        (ROWS, float("nan"), "between 0 and 1"),
        (ROWS, 0, "one side empty"),
        (ROWS, 0.999, "one side empty"),
        ({}, 0.2, "one side empty"),
        (ROWS | {"g": [1]}, 0.2, "'g' has 1 rows"),
        (ROWS | {"g": 1}, 0.2, "'g' must have one value for each row"),
        (pl.LazyFrame(ROWS), 0.2, "collect"),
        ("sales.csv", 0.2, "not str"),
    ],
)
def test_what_cannot_be_split_is_refused(data, size, words):
    with pytest.raises(ValueError, match=words):
        gm.train_test_split(data, size)
