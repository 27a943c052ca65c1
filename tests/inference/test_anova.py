import pickle

import numpy as np
import pandas as pd
import pytest

import gramian as gm
from gramian.inference import sums_of_squares
from inference.r_inference import EIGHT_ROWS as D
from inference.r_inference import TABLES, assert_agrees
from quiet import quiet_lm

WHOLE = TABLES["large"].dropna().query("w > 0")


def restored(fit):
    return pickle.loads(pickle.dumps(fit))


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ 0 + x + z", "y ~ x + offset(z)"])
def test_the_overall_table_is_the_fits_own_f_test(formula):
    fit = gm.lm(formula, D, weights="z")
    table = gm.anova(fit, type="overall")
    assert list(table.index) == ["Regression", "Residuals", "Total"]
    assert list(table) == ["df", "sum_sq", "mean_sq", "f", "p_value"]
    assert list(table["df"]) == [fit.df_model, fit.df_resid, fit.df_model + fit.df_resid]
    assert_agrees(table["sum_sq"], [fit.tss - fit.rss, fit.rss, fit.tss])
    assert_agrees(table["p_value"], [fit.f_pvalue, None, None])


@pytest.mark.parametrize("type", [2, 3])
def test_a_single_column_is_tested_as_its_t_test_does_with_no_new_solve(type, monkeypatch):
    monkeypatch.delattr(sums_of_squares, "solve_terms")
    fit = gm.lm_fit(WHOLE[["x", "z", "u"]].to_numpy() + 1e9, WHOLE["y"].to_numpy())
    assert_agrees(gm.anova(fit, type=type)["f"][:-1], fit.t[1:] ** 2)


def test_only_the_terms_of_an_alias_are_solved_again(monkeypatch):
    solve, solved = sums_of_squares.solve_terms, []
    monkeypatch.setattr(sums_of_squares, "solve_terms", lambda *a: solved.append(a) or solve(*a))
    table = gm.anova(quiet_lm("y ~ x + z + s + u + g + h", WHOLE), type=2)
    assert list(table["df"][:-1]) == [0, 0, 0, 1, 2, 1]
    assert len(solved) == 3


def test_type_3_refits_where_the_sums_are_too_coarse_for_the_new_coding():
    fit = gm.lm("y ~ g * h", WHOLE)
    expected = gm.anova(fit, type=3)

    class Coarse:
        """The fit's core, but for a summary that cannot be solved again."""

        def for_terms(self, *arguments, **options):
            fit._results.core = core
            raise gm.DataError("can promise only 9 correct digits")

    core, fit._results.core = fit._results.core, Coarse()
    assert_agrees(gm.anova(fit, type=3), expected)


@pytest.mark.parametrize("type", [1, 2, 3, "overall"])
def test_a_table_needs_no_rows(type):
    fit = quiet_lm("y ~ x + g * k", WHOLE)
    pd.testing.assert_frame_equal(gm.anova(restored(fit), type=type), gm.anova(fit, type=type))


def test_a_robust_fit_gets_the_classical_table_and_a_warning():
    fit = gm.lm("y ~ x + z", D)
    with pytest.warns(gm.GramianWarning, match="classical.*linear_hypothesis"):
        table = gm.anova(fit.with_vcov("HC3"), type=2)
    pd.testing.assert_frame_equal(table, gm.anova(fit, type=2))


def test_models_may_come_in_any_order():
    small, middle, big = (gm.lm(f"y ~ {right}", D) for right in ("1", "x", "x + g"))
    table = gm.anova(big, small, middle, middle)
    assert list(table) == ["df_resid", "rss", "df", "sum_sq", "f", "p_value"]
    assert_agrees(table["df"], [None, -3, 1, 0])
    assert_agrees(table["sum_sq"], [None, big.rss - small.rss, small.rss - middle.rss, 0])
    assert_agrees(table["p_value"], [None, big.f_pvalue, gm.anova(big)["p_value"]["x"], None])


def test_models_that_share_columns_are_compared_without_their_rows():
    small, big = gm.lm("y ~ g + u", WHOLE), gm.lm("y ~ x + u * g", WHOLE)
    assert_agrees(gm.anova(restored(small), restored(big))["sum_sq"][2], small.rss - big.rss)


def test_a_tiny_gain_keeps_its_digits():
    x = np.tile([1.0, -1], 4)
    data = {"x": x, "z": np.repeat([1.0, -1], 4), "y": np.tile([1.0, 1, -1, -1], 2) + x / 2**24}
    table = gm.anova(gm.lm("y ~ z", data), gm.lm("y ~ z + x", data))
    assert_agrees(table["sum_sq"][2], 8 / 2**48)


def test_nesting_is_of_spans_across_kinds_of_fit_and_of_table():
    holed = TABLES["large"]
    used = holed.dropna(subset=["y", "z"])
    small = gm.lm_fit((used["x"] - used["z"]).to_numpy(), used["y"].to_numpy())
    big = gm.lm("y ~ bs(x, df=5) + scale(z)", holed)
    assert_agrees(gm.anova(small, big)["sum_sq"][2], small.rss - big.rss)


def test_a_perfect_larger_model_is_still_nested():
    data = D.assign(p=D["x"] ** 2)
    table = gm.anova(gm.lm("p ~ x", data), quiet_lm("p ~ poly(x, 2)", data))
    assert_agrees(table["sum_sq"][2], 168)


def test_columns_that_only_share_a_name_are_not_nested():
    y, far = D["y"].to_numpy(), D[["x", "z"]].to_numpy() + 1e9
    with pytest.raises(gm.DataError, match="Models 1 and 2 are not nested"):
        gm.anova(gm.lm_fit(far[:, 1], y), gm.lm_fit(np.column_stack([far[:, 0], y[::-1]]), y))


def test_a_foreign_column_is_found_even_if_it_explains_nothing():
    data = {"y": [1, 1, 2, 2, 5, 5, 3, 3], "a": [1, -1] * 4, "b": D["x"], "c": D["z"]}
    with pytest.raises(gm.DataError, match="not nested"):
        gm.anova(gm.lm("y ~ a", data), gm.lm("y ~ b + c", data))


@pytest.mark.parametrize(
    ("formula", "data", "options", "words"),
    [
        ("log(y) ~ x + z", D, {}, "different responses"),
        ("y ~ x + z", D, {"weights": "z"}, "different weights"),
        ("y ~ x + g + offset(z)", D, {}, "not nested"),
        ("y ~ 0 + x + z + I(z^2)", D, {}, "not nested"),
        ("y ~ z", D, {}, "not nested"),
        ("y ~ x + z", D.assign(y=D["y"] + 1), {}, "different responses"),
    ],
)
def test_what_cannot_be_compared_says_why(formula, data, options, words):
    with pytest.raises(gm.DataError, match=words):
        gm.anova(gm.lm("y ~ x", D), gm.lm(formula, data, **options))


def test_as_many_rows_may_still_be_different_rows():
    data = D.assign(a=D["x"].mask(D.index == 0), b=D["x"].mask(D.index == 1))
    with pytest.raises(gm.DataError, match=r"different rows\. If a variable"):
        gm.anova(gm.lm("y ~ a", data), gm.lm("y ~ b + z", data))


def test_bad_arguments():
    fit = gm.lm("y ~ x", D)
    with pytest.raises(TypeError, match="type=2"):
        gm.anova(fit, 2)
    with pytest.raises(ValueError, match="type must be"):
        gm.anova(fit, type="II")
    with pytest.raises(ValueError, match="one fit"):
        gm.anova(fit, fit, type=2)


@pytest.mark.parametrize(
    ("type", "words"), [(1, "type I:"), (2, "type II:"), (3, "type III:"), ("overall", "overall")]
)
def test_a_table_says_its_type_and_response_and_prints_no_nan(type, words):
    table = gm.anova(gm.lm("log(y) ~ x + g", D), type=type)
    assert isinstance(table, pd.DataFrame)
    assert np.isnan(table.loc["Residuals", "f"])
    for shown in (str(table), table.round(3)._repr_html_()):
        assert words in shown
        assert "Response: log(y)" in shown
        assert "NaN" not in shown


def test_a_comparison_lists_its_models_and_prints_no_nan():
    table = gm.anova(gm.lm("y ~ x", D), gm.lm("y ~ x +\n    g", D))
    assert str(table).splitlines()[1:3] == ["Model 1: y ~ x", "Model 2: y ~ x + g"]
    assert "NaN" not in str(table)
    assert_agrees(
        np.array(str(table).splitlines()[-1].split()[1:], float).round(3), table.loc[2].round(3)
    )
    assert table.loc[1, ["df", "sum_sq", "f", "p_value"]].isna().all()


def test_a_term_that_cannot_be_tested_still_prints_nan():
    lines = str(gm.anova(quiet_lm("y ~ x + I(2 * x)", D), type=2)).splitlines()
    assert [line.split().count("NaN") for line in lines[-3:]] == [4, 4, 0]
