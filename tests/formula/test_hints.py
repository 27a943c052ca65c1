import pandas as pd
import pytest

import gramian as gm
from formula.frames import EXAMPLE

TABLE = pd.DataFrame(EXAMPLE)


def message(formula, data=TABLE):
    with pytest.raises(gm.FormulaError) as caught:
        gm.lm(formula, data)
    return str(caught.value)


@pytest.mark.parametrize(
    "name",
    [
        *("sinc", "log3", "exp10", "cot", "coth", "sech", "mad", "var", "sum", "cummax", "cor"),
        *(
            "rnorm",
            "pgamma",
            "polym",
            "is.nan",
            "np.sinc",
            "np.nanmean",
            "np.std",
            "s",
            "lg",
            "leg",
        ),
    ],
)
def test_another_function_gets_no_hint(name):
    assert "Did you mean" not in message(f"y ~ {name}(x)")


@pytest.mark.parametrize(
    ("wrong", "right"),
    {
        "lgo": "log",
        "Log": "log",
        "logg": "log",
        "sqr": "sqrt",
        "facter": "factor",
        "ploy": "poly",
        "np.sqr": "np.sqrt",
        "numpy.log": "np.log",
        "arcsinh": "np.arcsinh",
        "ln": "log",
        "logit": "qlogis",
        "relevle": "relevel",
    }.items(),
)
def test_a_misspelling_or_a_synonym_gets_one(wrong, right):
    assert f"Did you mean {right}?" in message(f"y ~ {wrong}(x)")


@pytest.mark.parametrize(
    "name", ["1990", "CO(GT)", "my col", "a-b", "% share", "2nd", "PM2.5 (ug)"]
)
@pytest.mark.parametrize("formula", ["y ~ z + {}", "{} ~ z", "y ~ log({})", "y ~ z | {}"])
@pytest.mark.parametrize("hold", [lambda frame: frame, lambda frame: [frame]])
def test_an_awkward_name_is_shown_in_backquotes(name, formula, hold):
    data = hold(TABLE.rename(columns={"x": name}))
    assert f"backquotes: `{name}`" in message(formula.format(name), data)


def test_a_number_elsewhere_is_not_taken_for_a_column():
    assert "no column w" in message("y ~ poly(x, 2) + w", TABLE.rename(columns={"z": "2"}))


def test_a_level_of_the_index_is_pointed_out():
    indexed = TABLE.set_index(["g", "z"])
    assert "reset_index" in message("y ~ x + z", indexed)
    for call in (
        lambda: gm.lm("y ~ x", indexed, vcov=gm.Cluster("g")),
        lambda: gm.lm_by("y ~ x", indexed, by="g"),
        lambda: gm.lm("y ~ z", TABLE).predict(indexed),
    ):
        with pytest.raises(gm.DataError, match="reset_index"):
            call()


def test_a_name_in_another_unicode_form_is_spelled_out():
    assert r"'e\u0301'" in message("y ~ \u00e9", TABLE.rename(columns={"x": "e\u0301"}))
