"""What a panel's fits should be: `lm_fit` on each one's rows of the model matrix."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import gramian as gm
from quiet import quietly


def make_table(rows, groups=7, gaps=False):
    rng = np.random.default_rng(rows)
    table = pd.DataFrame(
        {
            "x": rng.normal(5, 1, rows),
            "z": rng.uniform(1, 3, rows),
            "f": rng.choice(list("pqr"), rows),
            "w": rng.uniform(0.1, 9, rows),
            "copies": rng.integers(0, 4, rows),
            "g": rng.integers(0, groups, rows),
            "firm": rng.integers(0, 9, rows),
            "year": rng.integers(0, 12, rows),
        }
    )
    table["y"] = table.x - 2 * table.z + (table.f == "q") + rng.normal(size=rows) * table.z
    for name in ("x", "y", "w") if gaps else ():
        table.loc[rng.random(rows) < 0.04, name] = np.nan
    return table


class Reference:
    def __init__(self, formula, table, **weights):
        self.weights = {argument: table[name].to_numpy() for argument, name in weights.items()}
        self.X = quietly(gm.lm, formula, table, **weights).model_matrix().reindex(table.index)
        self.intercept = "(Intercept)" in self.X
        self.X = self.X.to_numpy()[:, int(self.intercept) :]
        self.y = table.y.to_numpy()

    def fit(self, rows, vcov="classical"):
        weights = {argument: values[rows] for argument, values in self.weights.items()}
        X, y = self.X[rows], self.y[rows]
        return quietly(gm.lm_fit, X, y, intercept=self.intercept, vcov=vcov, **weights)


def assert_each_agrees(fits, expected):
    """`expected` has a `Fit` for some of the positions of `fits`."""
    places = list(expected)
    assert places
    for name in ("coef", "se", "t", "p"):
        ours = getattr(fits, name).to_numpy()[places]
        theirs = [getattr(fit, name).to_numpy() for fit in expected.values()]
        # A p-value's logarithm has the digits of its statistic.
        assert_allclose(ours, theirs, rtol=1e-6 if name == "p" else 1e-9, atol=1e-13, err_msg=name)
    ours, theirs = fits.glance().iloc[places], pd.concat([f.glance() for f in expected.values()])
    assert list(ours.dtypes.items()) == list(theirs.dtypes.items())
    assert_allclose(ours.pop("p_value"), theirs.pop("p_value"), rtol=1e-6)
    assert_allclose(ours, theirs, rtol=1e-9, atol=1e-13)
