"""The answers are written by `fixtures/formulas/functions.R`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from formula.frames import table
from formula.shorthand import cells, evaluated
from gramian.errors import DataError
from gramian.formula.binding import bind
from gramian.formula.functions.registry import FUNCTIONS

R = json.loads((Path(__file__).parents[2] / "fixtures" / "formulas" / "functions.json").read_text())
ROWS = table(**R["rows"])


def on(frame, call):
    return bind(f"I(2 * x) ~ {call}", frame).predictors[0]


@pytest.mark.parametrize("call", R["functions"])
def test_a_function_gives_what_r_does(call):
    tolerance = 0 if call.startswith(("round", "signif")) else 1e-13
    found = evaluated(on(ROWS, call), ROWS).ravel()
    assert_allclose(found, R["functions"][call], rtol=tolerance, atol=0)


_SUMMARIES_AND_CHOICES = {"np.mean", "np.median", "np.min", "np.max", "np.where"}


@pytest.mark.parametrize(
    "name", sorted({name for name in FUNCTIONS if name.startswith("np.")} - _SUMMARIES_AND_CHOICES)
)
def test_a_numpy_spelling_gives_what_numpy_does(name):
    function = getattr(np, name[3:])
    p, k = (np.array(R["rows"][column], float) for column in "pk")
    if "cosh" in name:
        text, arguments = "p + 1", [p + 1]
    elif name == "np.clip":
        text, arguments = "p, 0.2, 0.6", [p, 0.2, 0.6]
    elif "round" in name:
        text, arguments = "x, 1", [np.array(R["rows"]["x"]), 1]
    else:
        text, arguments = ("k, p", [k, p]) if function.nin == 2 else ("p", [p])
    found = evaluated(on(ROWS, f"as.numeric({name}({text}))"), ROWS).ravel()
    assert_allclose(found, function(*arguments), rtol=1e-15)


@pytest.mark.parametrize("case", R["splines"], ids=lambda case: f"{case['x']} {case['call']}")
def test_tied_knots_leave_the_boundary(case):
    frame = table(x=R["tied"][case["x"]])
    if case["sums"] == "refused":
        with pytest.raises(DataError, match="every knot falls on that boundary"):
            on(frame, case["call"])
    else:
        sums = np.cos(np.arange(frame.rows) + 1) @ evaluated(on(frame, case["call"]), frame)
        assert_allclose(sums, case["sums"], atol=1e-12)


@pytest.mark.parametrize("breaks", R["cuts"])
def test_dates_are_cut_as_in_r(breaks):
    frame = table(x=np.array(R["day"], "M8[D]"))
    assert_array_equal(cells(on(frame, f"cut(x, {breaks})"), frame), R["cuts"][breaks])
