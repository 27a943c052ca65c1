"""What `lm_fit` takes, what it calls things, and what it says of bad input."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gramian as gm
from model.r_fits import CASES

PLAIN = CASES["plain"]
X, y, ONES = PLAIN.X, PLAIN.y, np.ones(20)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


def changed(values, place, value):
    values = values.copy()
    values[place] = value
    return values


@pytest.mark.parametrize(
    ("predictors", "names", "expected"),
    [
        (X, None, ["x1", "x2", "x3"]),
        (X[:, 0], None, ["x1"]),
        (X[:, 0], "height", ["height"]),
        (X, np.array(["p", "q", "r"]), ["p", "q", "r"]),
        (FRAME, None, ["a", "b", "c"]),
        (FRAME, ["p", "q", "r"], ["p", "q", "r"]),
        (FRAME["b"], None, ["b"]),
        (pd.DataFrame(X), None, ["x1", "x2", "x3"]),
        (pd.DataFrame(X, columns=[2019, 2020, 2021]), None, ["2019", "2020", "2021"]),
        ({"u": X[:, 0], "v": X[:, 1]}, None, ["u", "v"]),
    ],
)
def test_coefficients_are_named(predictors, names, expected):
    assert list(gm.lm_fit(predictors, y, names=names).coef.index) == ["(Intercept)", *expected]


@pytest.mark.parametrize("response", [y[:, None], tuple(y), pd.DataFrame({"sales": y})], ids=type)
def test_response_may_be_any_single_column(response):
    PLAIN.check(gm.lm_fit(X, response).coef, "coef")


def test_columns_named_as_response_or_weights_are_not_predictors():
    case = CASES["both"]
    table = FRAME.assign(y=y, w=case.options["weights"], f=case.options["freq_weights"])
    case.check(gm.lm_fit(table, "y", weights="w", freq_weights="f").se, "se")


SHUFFLED = pd.Series(ONES, index=range(19, -1, -1))
BAD_INPUT = [
    ({"X": np.ones((20, 2, 2))}, r"X must be a matrix.*\(20, 2, 2\)"),
    ({"X": 3.0}, "X must be a matrix.*float"),
    ({"X": None}, "X must be a matrix.*NoneType"),
    ({"X": X.T}, "y has 20 rows, but X has 3"),
    ({"X": [[1, 2], [3]], "y": [1, 2]}, "X is ragged"),
    ({"X": sparse.csr_array(X)}, "X is a sparse matrix"),
    ({"X": X + 0j}, "'X'.*complex"),
    ({"X": np.full((20, 2), "red")}, "'X' holds text"),
    ({"X": FRAME.assign(g="red")}, "'g' holds text.*gm.lm"),
    ({"X": FRAME.astype({"b": "category"})}, "'b' holds categories"),
    ({"X": X[:0], "y": y[:0]}, "no rows"),
    ({"X": changed(X, (13, 1), np.inf)}, "'x2' is infinite in row 13"),
    ({"X": changed(X, (13, 1), -np.inf).astype("f4")}, "'x2' is infinite in row 13"),
    ({"X": changed(X, np.s_[:, 2], np.nan)}, "none of the 20 rows.*'x3' is missing in 20"),
    ({"X": changed(X, (6, 2), np.nan), "missing": "raise"}, "'x3' is missing in row 6"),
    ({"X": np.ma.masked_equal(X, X[6, 2]), "missing": "raise"}, "'x3' is missing in row 6"),
    ({"X": changed(X.astype(object), (6, 2), 10**400)}, "'X'.*(large|overflow|infinite)"),
    ({"y": y[:-1]}, "y has 19 rows, but X has 20"),
    ({"y": np.ones((20, 2, 2))}, r"'y' must have one value for each row.*\(20, 2, 2\)"),
    ({"y": None}, "'y' must have one value for each row.*NoneType"),
    ({"y": y + 1j}, "'y'.*complex"),
    ({"y": ["yes", "no"] * 10}, "'y' holds text"),
    ({"y": "sales"}, "y='sales' names a column, but there is no table"),
    ({"X": FRAME, "y": "A"}, "'A'.*Did you mean 'a'"),
    ({"y": changed(y, 19, np.inf)}, "'y' is infinite in row 19"),
    ({"y": changed(y, 0, np.nan), "missing": "raise"}, "'y' is missing in row 0"),
    ({"X": FRAME, "y": SHUFFLED}, "y and X have different pandas indexes"),
    ({"X": FRAME["a"], "y": SHUFFLED}, "y and X have different pandas indexes"),
    ({"y": pd.Series(y), "weights": SHUFFLED}, "weights and y have different pandas indexes"),
    ({"names": ["a", "b"]}, "2 names for the 3 columns"),
    ({"names": ["a", "b", "a"]}, "More than one column is named 'a'"),
    ({"names": ["a", "b", "(Intercept)"]}, r"More than one column is named '\(Intercept\)'"),
    ({"freq_weights": changed(ONES, 4, 1.5)}, "'freq_weights' is not a whole number in row 4"),
    ({"freq_weights": ONES * 2**50}, r"more than 2\^53 observations"),
    ({"freq_weights": ONES * 1e308}, r"more than 2\^53 observations"),
    ({"weights": ONES, "freq_weights": changed(ONES, 4, -1)}, "'freq_weights' is negative"),
]
for kind in ("weights", "freq_weights"):
    BAD_INPUT += [
        ({kind: changed(ONES, 4, -1)}, f"'{kind}' is negative in row 4"),
        ({kind: changed(ONES, 4, np.inf)}, f"'{kind}' is infinite in row 4"),
        ({kind: changed(ONES, 4, np.nan), "missing": "raise"}, f"'{kind}' is missing in row 4"),
        ({kind: 0 * ONES}, "each has weight 0"),
        ({kind: ONES[:5]}, f"{kind} has 5 rows, but X has 20"),
        ({kind: 2.0}, f"'{kind}' must have one value for each row"),
    ]


@pytest.mark.parametrize(("arguments", "message"), BAD_INPUT, ids=[m for _, m in BAD_INPUT])
def test_bad_input_is_refused_with_its_cause(arguments, message):
    for method in ("auto", "cholesky", "qr"):
        with pytest.raises(gm.DataError, match=message):
            gm.lm_fit(**{"X": X, "y": y, "method": method} | arguments)


def test_complete_data_passes_when_missing_values_would_raise():
    assert gm.lm_fit(X, y, weights=changed(ONES, 3, 0), missing="raise").nobs == 19


def test_data_errors_are_value_errors():
    assert issubclass(gm.DataError, ValueError)
