import pandas as pd
import pytest

from formula.frames import example, table
from formula.shorthand import term_labels, variable
from gramian.errors import DataError, GramianWarning
from gramian.formula.binding import bind

STRAY = ["1", "2", "3", "?", "5", "6", None, "8"]


@pytest.mark.parametrize(
    ("column", "shown"),
    [
        (STRAY, "row 3 holds '?'"),
        (["1", "2", "1,5", "2", "3", "4", "5", "6"], "row 2 holds '1,5'"),
        (["$1,200.50"] * 4 + ["5 %"] * 4, "row 0 holds '$1,200.50'"),
        (["02134"] * 5 + ["a", "b", "c"], "row 5 holds 'a'"),
        (list("12345678"), "row 0 holds '1'"),
    ],
)
def test_text_that_is_mostly_numbers_is_refused_with_a_cell_and_the_cure(column, shown):
    with pytest.raises(DataError, match=r"Convert .* or write factor\(t\)") as caught:
        variable("t", t=column)
    assert shown in str(caught.value)


@pytest.mark.parametrize("formula", ["t ~ x", "y ~ log(t)"])
def test_the_stray_cell_is_shown_where_a_number_is_needed(formula):
    with pytest.raises(DataError, match=r"row 3 holds '\?'\. Convert the column to numbers\.$"):
        bind(formula, example(t=STRAY))


@pytest.mark.parametrize("expression", ["factor(t)", "C(t)", "relevel(t, '1')"])
def test_asking_for_a_factor_settles_it(expression):
    assert variable(expression, t=STRAY).levels == ("1", "2", "3", "5", "6", "8", "?")


@pytest.mark.parametrize(
    "column",
    [
        pd.Categorical(list("12121212"), ["1", "2"]),
        ["1", "2", "3", "none", "none", "none", "none", "none"],
        ["2024-01", "2024-02", "1-5", "6-10", "1.2.3", "3rd", "nan", "inf"],
    ],
)
def test_other_columns_are_factors(column):
    assert term_labels("y ~ t", t=column) == ["t"]


def test_a_removed_column_is_not_checked():
    assert term_labels("y ~ . - t - u", t=STRAY, u=["a", "A"] * 4) == ["x", "z", "g"]


@pytest.mark.parametrize(
    ("pair", "named"),
    [
        (["Paris", "paris"], "'Paris' and 'paris'"),
        (["é ", "é"], "'é' and 'é '"),
        (["a\u00a0b", "a b"], r"'a b' and 'a\xa0b'"),
        (["Inc.", "Inc"], "'Inc' and 'Inc.'"),
        (["yes!", "Yes ,"], "'Yes ,' and 'yes!'"),
    ],
)
def test_lookalike_levels_are_named_once_and_kept_apart(pair, named):
    with pytest.warns(GramianWarning) as caught:
        model = bind("y ~ t + C(t, sum):x", example(t=[*pair, "other", "other"] * 2))
    (warning,) = caught
    assert named in str(warning.message)
    assert len(model.predictors[0].levels) == 3


def test_a_lookalike_level_with_no_rows_is_no_concern():
    assert variable("t", t=pd.Categorical(["a", "b"] * 4, ["a", "A", "b"])).levels == (
        "a",
        "A",
        "b",
    )


@pytest.mark.parametrize("pair", [["A", "A+"], ["C", "C#"], ["B", "B-"], ["?", "."]])
def test_a_sign_that_belongs_to_the_name_makes_no_lookalike(pair):
    assert variable("t", t=pair * 4).levels == tuple(sorted(pair))


def bound(cells, term="t"):
    return bind(f"y ~ {term}", table(y=[1.0] * len(cells), t=cells)).predictors[0]


@pytest.mark.parametrize(
    ("cell", "found"),
    [
        *[(cell, "a unit or a flag") for cell in ("{} km/h", "{}.5kg", "{} m2", "{} °C", "{}K")],
        *[(cell, "a unit or a flag") for cell in ("{}.1*", "<{}", "{},5 (p)", "USD {}", "{} b")],
        *[(cell, "dates") for cell in ("2024-01-{:02}", "{}/1/2024", "{} Jan 2024", "19{:02}-03")],
        *[(cell, "dates") for cell in ("March {}, 2020", "2024-01-01T10:{:02}:00Z", "Oct-{:02}")],
    ],
)
def test_measurements_and_dates_held_as_text_need_factor(cell, found):
    cells = ["unknown"] + [cell.format(value) for value in range(1, 29)]
    with pytest.raises(DataError, match=rf"{found}: row 1 holds .* write factor\(t\)"):
        bound(cells)
    assert len(bound(cells, "factor(t)").levels) == 29
    assert len(bound(cells[:6]).levels) == 6


def test_times_are_categories_only_while_they_are_few():
    minutes = [f"{hour}:{minute:02}" for hour in range(24) for minute in range(0, 60, 10)]
    assert len(bound(minutes[::3]).levels) == 48
    with pytest.raises(DataError, match="mostly times"):
        bound(minutes)


@pytest.mark.parametrize(
    "cells",
    [
        [f"{5 * i}-{5 * i + 4}" for i in range(30)],
        [f"{i} to {i + 1} years" for i in range(30)],
        [f"site {i}" for i in range(30)],
        [f"{row}{seat}" for row in range(1, 31) for seat in "ABCD"],
        [f"{i} {chr(97 + i)}ton Road" for i in range(26)],
    ],
)
def test_many_bands_and_codes_are_factors(cells):
    assert bound(cells).levels == tuple(sorted(cells))
