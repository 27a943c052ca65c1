from functools import reduce

import numpy as np
import pytest

from gramian.formula.learning.sketch import Sketch
from gramian.formula.polynomials import orthogonal_columns
from gramian.formula.samples import HeldSample
from sources.stores import assert_close

_NOISE = np.random.default_rng(0).standard_normal(70_000)
COLUMNS = {
    "sorted times": 1.7e9 + np.arange(70_000.0),
    "heavy tail": np.exp(1.5 * _NOISE),
    "an outlier": np.append(_NOISE, -60),
    "falling tenths": np.repeat([0.9, 0.7, 0.6, 0.3, 0.1], 14_000),
    "tiny": 1e-100 * _NOISE,
}


def sketched(values, size, pieces):
    return reduce(Sketch.merged, (Sketch.of(part, size) for part in np.array_split(values, pieces)))


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("pieces", [1, 97])
def test_merged_sketches_know_what_the_whole_column_does(name, pieces):
    values = COLUMNS[name]
    sketch, whole = sketched(values, 5, pieces), HeldSample(values)
    assert (sketch.low, sketch.high) == whole.extremes()
    spread = whole.spread_about(whole.mean())
    assert abs(sketch.mean() - whole.mean()) < 1e-11 * spread
    assert sketch.spread_about(sketch.mean()) == pytest.approx(spread, rel=1e-12, abs=0)
    ours, expected = (
        orthogonal_columns(b, values) for b in (sketch.orthogonal(), whole.orthogonal(4))
    )
    assert_close(np.transpose(ours), np.transpose(expected))


def test_rounding_makes_no_new_distinct_values():
    assert sketched(COLUMNS["falling tenths"], 6, 97).orthogonal() is None
