"""ID columns, unused levels, and the memory that factors take."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from data.libraries import LIBRARIES
from gramian.data.table import require_table
from gramian.formula.binding import bind

ROWS = 100_000
Y, X = np.random.default_rng(0).normal(size=(2, ROWS))
# The first two would get the warning for lookalike levels.
IDS = ["id", "ID", *(f"id{row}" for row in range(2, ROWS))]
D = pd.DataFrame({"y": Y, "x": X, "id": IDS, "number": np.arange(ROWS) * 7919})

each_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)


@each_library
@pytest.mark.parametrize(
    ("right", "named"),
    [
        ("x + id", "id"),
        (".", "id"),
        ("x:C(id, sum)", "id"),
        ("declared", "declared"),
        ("factor(number)", "number"),
        ("factor(x)", "x"),
        ("factor(exp(x))", r"exp\(x\)"),
    ],
)
def test_an_id_column_is_refused_by_name(convert, right, named):
    d = D.assign(declared=pd.Categorical(IDS, IDS)) if named == "declared" else D
    with pytest.raises(gm.DataError, match=f"^{named} has 100,000 levels.*leave it out"):
        gm.lm(f"y ~ {right}", convert(d))


@pytest.mark.parametrize(("term", "spell"), [("id", "id{}".format), ("factor(id)", float)])
def test_a_million_ids_are_refused_by_name(term, spell):
    ids = list(map(spell, range(1_000_000)))
    with pytest.raises(gm.DataError, match=r"^id has 1,000,000 levels"):
        gm.lm(f"y ~ {term}", {"y": np.tile(Y, 10), "id": ids})


def test_an_interaction_of_too_many_cells_is_refused_by_name():
    d = D.assign(a=np.arange(ROWS) % 200, b=np.arange(ROWS) // 500)
    with pytest.raises(gm.DataError, match=r"factor\(a\):factor\(b\)' has 40,?000 columns"):
        gm.lm("y ~ factor(a):factor(b)", d)


def test_an_id_column_may_be_compared_or_cut_down():
    difference = Y[5] - np.delete(Y, 5).mean()
    assert_allclose(gm.lm("y ~ I(id == 'id5')", D).coef.iloc[1], difference, rtol=1e-10)
    fit = gm.lm("y ~ factor(id, levels = c('id5', 'id6'))", pd.concat([D, D.assign(y=Y + 1)]))
    assert_allclose(fit.coef, [Y[5] + 0.5, Y[6] - Y[5]], rtol=1e-10)


def test_a_removed_id_column_drops_its_missing_rows_and_is_not_remembered():
    d = D.assign(id=D.id.mask(D.index < 10)).drop(columns="number")
    fit = gm.lm("y ~ . - id", d)
    assert fit.notes == ["Dropped 10 of 100,000 rows for missing values (id: 10)."]
    assert_allclose(fit.predict({"x": [1]}), np.polyfit(X[10:], Y[10:], 1).sum(), rtol=1e-9)
    assert len(pickle.dumps(bind("y ~ . - id", require_table(d, "data")))) < 2000


@each_library
@pytest.mark.parametrize("term", ["g", "factor(g)", "g:flag"])
def test_declared_levels_without_rows_do_not_count(convert, term):
    codes = np.array([99_999, 7, 50_000])[np.arange(ROWS) % 3]
    d = D.assign(g=pd.Categorical.from_codes(codes, IDS), flag=X > 0)[["y", "g", "flag"]]
    means = d.groupby(["flag", "g"] if "flag" in term else "g", observed=True).y
    fit = gm.lm(f"y ~ 0 + {term}", convert(d))
    assert_allclose(fit.coef, means.mean(), rtol=1e-10)
    assert_allclose(fit.predict(convert(d[:9])), means.transform("mean")[:9], rtol=1e-10)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the peak memory as Linux reports it.")
def test_memory_does_not_grow_with_rows_times_columns():
    program = """
import re, numpy as np, gramian as gm
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
def run(d):
    fit = gm.lm("y ~ x * factor(k) + poly(z, 30)", d, threads=2)
    return fit.rank, fit.residuals.sum(), fit.predict(d).sum()
rng = np.random.default_rng(0)
d = dict(zip("yxz", rng.random((3, 1_000_000))), k=rng.integers(100, size=1_000_000))
run({name: column[:5000] for name, column in d.items()})
before = peak()
print(run(d)[0], peak() - before)
"""
    rank, grown = map(int, subprocess.check_output([sys.executable, "-c", program]).split())
    assert rank == 230
    # The model matrix would take 1,840 bytes a row, and the basis alone 240.
    assert grown < 100 * 1_000_000
