"""One table, the many ways to hold it, and what it means for two fits to agree."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.testing import assert_allclose

TEN_DIGITS = 1e-10


def sales(rows=600, seed=0):
    """The reference level of `g`, and the lowest `k`, come only in the last rows."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "x": rng.gamma(3, size=rows),
            "z": rng.standard_normal(rows) + np.linspace(0, 5, rows),
            "g": rng.choice(["north", "south", "west"], rows),
            "k": rng.integers(9, 12, rows),
            "flag": rng.random(rows) < 0.4,
            "w": rng.uniform(0.5, 2, rows),
            "copies": rng.integers(0, 4, rows),
            "firm": rng.choice([f"firm {i}" for i in range(25)], rows),
        }
    )
    frame.loc[rows - 20 :, "g"] = "east"
    frame.loc[rows - 40 :: 2, "k"] = 2
    noise = rng.standard_normal(rows) * (1 + frame.x / 3)
    frame["y"] = 40 + 2 * frame.x - frame.z + frame.g.str.len() + frame.k / 2 + noise
    frame.loc[5::97, "x"] = np.nan
    frame.loc[7::131, "g"] = None
    return frame


SALES = sales()


def pieces(frame, size):
    return [frame[start : start + size] for start in range(0, len(frame), size)]


def as_arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


def write_parts(folder, parts):
    paths = [folder / f"part-{number:03}.parquet" for number in range(len(parts))]
    for path, part in zip(paths, parts, strict=True):
        pq.write_table(part if isinstance(part, pa.Table) else as_arrow(part), path)
    return paths


def assert_same_fit(fit, expected):
    """A coefficient is judged against the larger of itself and its standard error."""
    assert list(fit.coef.index) == list(expected.coef.index)
    assert (fit.nobs, fit.aliased, fit.notes) == (expected.nobs, expected.aliased, expected.notes)
    size = np.maximum(expected.coef.abs(), expected.se)
    assert ((fit.coef - expected.coef).abs() / size).max() < TEN_DIGITS
    assert_allclose(fit.se, expected.se, rtol=TEN_DIGITS)
    for name in ("rss", "tss", "loglik"):
        assert_allclose(getattr(fit, name), getattr(expected, name), rtol=TEN_DIGITS)


def assert_close(values, expected):
    values, expected = np.asarray(values, float), np.asarray(expected, float)
    scale = np.nanmax(np.abs(expected), axis=0 if expected.ndim else None)
    scale = np.where(scale > 0, scale, 1)
    assert_allclose(values / scale, expected / scale, rtol=0, atol=TEN_DIGITS)
