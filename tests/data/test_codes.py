"""Columns that are long enough to be coded from a sample or by a hash."""

import numpy as np
import polars as pl
import pytest
from numpy.dtypes import StringDType

from gramian.data import text_codes
from gramian.data.levels import number_codes
from gramian.data.vectors import as_column

ROWS = 30_001
WORDS = ["", "a", "ab", "ba", "a b", "é", "\U0001f600", "a word too long to be stored in its cell"]


def cells():
    """With a level that only one row has, which no sample sees."""
    values = np.array(WORDS, object)[np.random.default_rng(0).integers(len(WORDS), size=ROWS)]
    values[12_345] = "rare"
    return values.tolist()


def decoded(values):
    codes, levels, _ = as_column(values, "x").categories
    assert len(set(levels)) == len(levels)
    return [None if code < 0 else levels[code] for code in codes.tolist()]


STORAGES = {
    "U": np.array,
    "big-endian": lambda text: np.array(text, ">U50"),
    "S": lambda text: np.array([cell.encode() for cell in text], "S41"),
    "StringDType": lambda text: np.array(text, StringDType()),
    "object": lambda text: np.array(text, object),
}


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("step", [1, -3])
def test_text(storage, step):
    assert decoded(STORAGES[storage](cells())[::step]) == cells()[::step]


@pytest.mark.parametrize("storage", ["U", "S", "StringDType"])
def test_text_whose_hashes_collide(storage, monkeypatch):
    monkeypatch.setattr(text_codes, "_multipliers", lambda count: np.zeros(count, np.uint64))
    assert decoded(STORAGES[storage](cells())) == cells()


@pytest.mark.parametrize(
    "store",
    [
        lambda text: np.ma.masked_equal(np.array([cell or "?" for cell in text]), "?"),
        lambda text: np.array(text, StringDType(na_object=None)),
        pl.Series,
        lambda text: pl.Series(text, dtype=pl.Categorical),
    ],
)
def test_text_with_gaps(store):
    text = [cell or None for cell in cells()]
    assert decoded(store(text)) == text


def test_variable_width_text_keeps_a_trailing_null():
    text = ["a", "a\0", "b"] * 1000
    places, shared = text_codes.by_bytes(np.array(text, StringDType()))
    assert shared[places].tolist() == text


def test_a_categorical_has_only_its_own_levels_in_the_order_of_text():
    whole = pl.Series(["z", "m", "b", "k", None], dtype=pl.Categorical)
    for rows, levels in [([0, 2, 4], ("b", "z")), ([3, 1], ("k", "m")), ([4], ()), ([], ())]:
        part = whole.gather(rows)
        assert as_column(part, "x").categories.levels == levels
        assert decoded(part) == part.to_list()


@pytest.mark.parametrize(
    ("dtype", "distinct"),
    [
        (np.int8, [-128, -1, 127]),
        (np.uint8, [0, 254, 255]),
        (np.int16, [*range(100, 227)]),
        (np.int32, [*range(-64, 64)]),
        (np.int64, [-(2**63), 1 - 2**63, 300 - 2**63]),
        (np.uint64, [2**63 - 3, 2**63 - 2, 2**63 - 1]),
        (np.uint64, [2**64 - 3, 2**64 - 2, 2**64 - 1]),
    ],
)
def test_whole_numbers_at_the_ends_of_their_types(dtype, distinct):
    expected = np.random.default_rng(0).integers(len(distinct), size=ROWS)
    expected[expected == 1] = 0
    expected[12_345] = 1
    codes, found = number_codes(np.array(distinct, dtype)[expected])
    assert found.tolist() == distinct
    assert codes.tolist() == expected.tolist()
