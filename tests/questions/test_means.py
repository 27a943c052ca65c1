import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import gramian as gm
from effects.panels import crossed
from questions.real_models import table_of
from questions.shop import SHOP, figures, predicted
from quiet import quiet_lm
from sources.stores import pieces


def test_the_keys_come_first_and_keep_their_types():
    fit = gm.lm("y ~ g + factor(year) + open + treated + day + x", SHOP)
    table = gm.means(fit, ["g", "factor(year)", "open", "treated"], at={"day": "2024-02-01"})
    assert list(table) == ["g", "year", "open", "treated", "day", *list(fit.tidy())[1:]]
    assert [dtype.kind for dtype in table.dtypes[1:5]] == ["i", "b", "f", "M"]
    assert len(table) == 3 * 4 * 2 * 2
    assert_allclose(figures(table), predicted(fit, table.assign(x=SHOP.x.mean())), rtol=1e-12)


def test_a_key_named_like_a_result_keeps_both():
    table = gm.means(gm.lm("y ~ estimate", SHOP.rename(columns={"g": "estimate"})), "estimate")
    assert table.estimate_.tolist() == ["a", "b", "c"]
    assert_allclose(table.estimate, SHOP.groupby("g").y.mean(), rtol=1e-12)


@pytest.mark.parametrize("weights", ["equal", "observed"])
@pytest.mark.parametrize(
    "formula",
    ["y ~ 0 + g:h + x", "y ~ C(g, sum) * C(h, sum) + x", "y ~ relevel(g, 'c') * h + poly(x, 1)"],
)
def test_the_coding_does_not_matter(formula, weights):
    expected = gm.means(gm.lm("y ~ g * h + x", SHOP), "h", weights=weights)
    assert_allclose(
        figures(gm.means(gm.lm(formula, SHOP), "h", weights=weights)), figures(expected), rtol=1e-11
    )


def test_frequencies_are_repeated_rows():
    formula = "y ~ g * h + log(x) + z"
    fit, repeated = (
        gm.lm(formula, SHOP, freq_weights="copies"),
        SHOP.loc[SHOP.index.repeat(SHOP.copies)],
    )
    for ask in (lambda f: gm.means(f, "g", weights="observed"), gm.slopes):
        assert_allclose(figures(ask(fit)), figures(ask(gm.lm(formula, repeated))), rtol=1e-11)


def test_a_factor_made_from_a_number_takes_its_levels_or_the_numbers():
    fit = gm.lm("y ~ cut(x, c(0, 2, 5))", SHOP)
    expected = SHOP.groupby(SHOP.x > 2).y.mean()
    assert gm.means(fit, "x").x.tolist() == ["(0,2]", "(2,5]"]
    assert_allclose(gm.means(fit, "x").estimate, expected, rtol=1e-12)
    assert_allclose(gm.means(fit, "x", at={"x": [1.5, 3]}).estimate, expected, rtol=1e-12)


def test_text_that_only_an_expression_reads_is_a_factor(tmp_path):
    fit = gm.lm("y ~ x + I(x * (g == 'b'))", SHOP)
    fit.save(tmp_path / "model.json")
    expected = predicted(fit, {"g": list("abc"), "x": SHOP.x.mean()})
    for each in (fit, gm.load(tmp_path / "model.json")):
        assert_allclose(figures(gm.means(each, "g")), expected, rtol=1e-12)


def test_a_mean_leaves_out_gaps_that_the_model_fills():
    shop = SHOP.assign(x=SHOP.x.mask(SHOP.index % 5 == 0))
    fit = gm.lm("y ~ g + ifelse(is.na(x), 0, x) + is.na(x)", shop)
    expected = predicted(fit, {"g": list("abc"), "x": shop.x.mean()})
    assert_allclose(figures(gm.means(fit, "g")), expected, rtol=1e-12)


def test_a_column_that_no_row_has_stays_missing():
    fit = gm.lm("y ~ g + ifelse(is.na(m), z, m)", SHOP.assign(m=np.nan))
    assert_allclose(figures(gm.means(fit, "g")), figures(gm.means(gm.lm("y ~ g + z", SHOP), "g")))


def test_columns_of_very_different_sizes():
    """From predict.lm, with se.fit = TRUE. emmeans gives 4.18."""
    formula = "mpg ~ factor(origin) + poly(horsepower, 3, raw = TRUE) + I(1000/weight)"
    fit = gm.lm(f"{formula} + I(horsepower/weight)", table_of("ISLR/Auto"))
    assert gm.means(fit, "origin", at={"weight": 4000}).std_error[0] == pytest.approx(0.4945847)


@pytest.mark.parametrize("vcov", ["classical", "HC1"])
def test_a_large_mean_costs_no_digits(vcov):
    shop = SHOP.assign(x=(SHOP.x * 64).round() / 64)
    near, far = (gm.lm("y ~ g + x", shop.assign(x=shop.x + by), vcov=vcov) for by in (0, 2**40))
    expected = figures(gm.means(near, "g", at={"x": 3}))
    assert_allclose(figures(gm.means(far, "g", at={"x": 3 + 2**40})), expected, rtol=1e-11)


def test_the_mean_of_one_cell_is_exact():
    cell = SHOP[(SHOP.g == "c") & (SHOP.h == "v")].y
    exact = float(sum(map(Fraction, cell)) / len(cell))
    last = gm.means(gm.lm("y ~ g * h", SHOP), ["g", "h"]).estimate.iloc[-1]
    assert last == pytest.approx(exact, rel=1e-14)


@pytest.mark.parametrize("levels", [3, 40])
@pytest.mark.parametrize("coding", ["treatment", "sum"])
def test_an_empty_cell_is_nan_with_a_warning(levels, coding):
    """With many cells, the empty ones never reach the solver."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        [(a, b) for a in range(levels) for b in range(levels) if (a * b) % 7 < 3] * 2,
        columns=["a", "b"],
    )
    table["y"] = rng.normal(size=len(table))
    fit = quiet_lm(f"y ~ C(a, {coding}) * C(b, {coding})", table)
    with pytest.warns(
        gm.GramianWarning, match=r"Not estimable, and so NaN: .*2 2|Not estimable.*3 1"
    ):
        means = gm.means(fit, ["a", "b"]).set_index(["a", "b"]).estimate
    assert_allclose(means, table.groupby(["a", "b"]).y.mean().reindex(means.index), atol=1e-10)


def test_a_logical_with_one_level_is_averaged_over_that():
    fit = quiet_lm("y ~ g + open", SHOP.assign(open=True))
    assert_allclose(gm.means(fit, "g").estimate, SHOP.groupby("g").y.mean(), rtol=1e-12)


def test_notes_tell_of_interactions_and_of_the_scale():
    fit = gm.lm("log(y) ~ g * h + x", SHOP)
    notes = " ".join((table := gm.means(fit, "g")).notes)
    assert "g is in an interaction (g:h)" in notes
    assert "on the scale of log(y)" in notes
    assert "on the scale of log(y)" in str(table)
    assert "interaction" not in " ".join(gm.means(fit, ["g", "h"]).notes)
    assert "scale" not in " ".join(gm.means(gm.lm("y ~ g", SHOP), "g").notes)


@pytest.mark.parametrize("weights", ["equal", "observed"])
@pytest.mark.parametrize("vcov", ["classical", "HC3"])
@pytest.mark.parametrize("focal", [["g"], ["year"], ["g", "firm"]])
def test_fixed_effects_give_what_dummies_give(focal, vcov, weights):
    options = {"weights": "w", "vcov": vcov}
    absorbed = quiet_lm("y ~ g * x + z:factor(year) | firm + year", SHOP, **options)
    dummies = gm.lm("y ~ factor(firm) + factor(year) + g * x + z:factor(year)", SHOP, **options)
    for ask in (gm.means, gm.pairwise):
        actual, expected = (ask(fit, focal, weights=weights) for fit in (absorbed, dummies))
        assert_allclose(figures(actual), figures(expected), rtol=1e-9)


@pytest.mark.parametrize("weights", ["equal", "observed"])
@pytest.mark.parametrize("effects", [["firm"], ["firm", "year"]], ids=str)
@pytest.mark.parametrize(
    "vcov", ["HC0", "HC2", gm.Cluster("day"), gm.NeweyWest(3, time="day", unit="g")], ids=str
)
def test_a_robust_error_takes_in_that_of_the_effects(vcov, effects, weights, tmp_path):
    options = {"weights": "w", "vcov": vcov}
    absorbed = gm.lm(f"y ~ h * x | {' + '.join(effects)}", SHOP, **options)
    dummies = gm.lm("y ~ h * x" + "".join(f" + factor({e})" for e in effects), SHOP, **options)
    expected = figures(gm.means(dummies, "h", weights=weights))
    assert_allclose(figures(gm.means(absorbed, "h", weights=weights)), expected, rtol=1e-10)
    absorbed.save(tmp_path / "model.json")
    stored = gm.load(tmp_path / "model.json")
    assert_allclose(figures(gm.means(stored, "h", weights=weights)), expected, rtol=1e-10)


def test_effects_that_are_nested_in_two_ways_of_clusters_add_no_error():
    fit = quiet_lm("y ~ x | firm + day", SHOP, vcov=gm.Cluster("firm", "day"))
    distance = 4 - SHOP.x[~np.isnan(fit.fitted)].mean()
    error = gm.means(fit, "x", at={"x": 4}, weights="observed").std_error[0]
    assert error == pytest.approx(distance * fit.se.x, rel=1e-10)


def test_nested_effects_are_averaged_as_observed():
    shop = SHOP.assign(region=SHOP.firm < 3)
    fit = quiet_lm("y ~ g + x | firm + region^year", shop)
    table = gm.means(fit, "g")
    assert "averaged as observed" in " ".join(table.notes)
    expected = [fit.predict(shop.assign(g=level)).mean() for level in "abc"]
    assert_allclose(table.estimate, expected, rtol=1e-10)


def test_a_robust_comparison_of_effects_with_a_control():
    absorbed = gm.lm("y ~ x | firm + year", SHOP, vcov="HC1")
    dummies = gm.lm("y ~ x + factor(firm) + factor(year)", SHOP, vcov="HC1")
    actual, expected = (
        gm.pairwise(f, "year", control=2021).iloc[:, 1:] for f in (absorbed, dummies)
    )
    assert_allclose(actual, expected, rtol=1e-8)


def test_a_stored_fit_has_no_error_for_the_level_of_one_of_several_effects():
    fit = gm.lm("y ~ g + x | firm + year", crossed())
    stored = pickle.loads(pickle.dumps(fit))
    with pytest.warns(gm.GramianWarning, match="NaN where they take in an average.*fitted rows"):
        table = gm.means(stored, "year")
    assert_allclose(table.estimate, gm.means(fit, "year").estimate, rtol=1e-12)
    assert table.std_error.isna().all()
    for ask in (gm.pairwise, gm.means):
        assert_allclose(figures(ask(stored, "g")), figures(ask(fit, "g")), rtol=1e-12)


def test_another_covariance_does_not_take_the_stored_errors():
    fit = gm.lm("y ~ g + x | firm", SHOP, vcov="HC3")
    pickle.dumps(fit)
    expected = gm.means(gm.lm("y ~ g + x | firm", SHOP, vcov="HC0"), "g")
    assert_allclose(figures(gm.means(fit.with_vcov("HC0"), "g")), figures(expected), rtol=1e-12)


def test_a_stream_answers_from_its_sums():
    formula = "y ~ g * h + x:g + log(w)"
    streamed, held = gm.lm(formula, iter(pieces(SHOP, 150))), gm.lm(formula, SHOP)
    with pytest.raises(gm.DataError, match=r"mean of 'w' needs the fitted rows.*only once.*at="):
        gm.means(streamed, "g")
    actual, expected = (gm.means(f, "g", at={"w": 1}, weights="observed") for f in (streamed, held))
    assert_allclose(figures(actual), figures(expected), rtol=1e-11)


def test_a_file_of_the_first_format_has_means():
    fit = gm.load(Path(__file__).parents[1] / "fixtures/saved/v1/clustered.model.json")
    z = pd.read_csv(Path(__file__).parents[1] / "fixtures/saved/v1/table.csv")
    z = z.dropna(subset=["y", "x", "z", "firm", "year"]).z.mean()
    expected = predicted(fit, {"x": [-9, 30], "z": z})
    assert_allclose(figures(gm.means(fit, "x", at={"x": [-9, 30]})), expected, rtol=1e-11)


def test_changed_rows_are_refused():
    columns = {name: SHOP[name].to_numpy().copy() for name in ("y", "x")}
    fit = gm.lm("y ~ log(x)", columns)
    columns["x"][0] += 1
    for ask in (gm.slopes, lambda fit: gm.means(fit, "x")):
        with pytest.raises(gm.DataError, match="changed"):
            ask(fit)


@pytest.mark.parametrize(
    ("variables", "options", "words"),
    [
        ("G", {}, r"no predictor 'G'. Did you mean 'g'\? Its predictors are 'g', 'x', 'day'"),
        ("y", {}, "no predictor 'y'"),
        (["g", "g"], {}, "'g' is named twice"),
        ("g", {"at": {"g": "d"}}, "no level 'd'. Its levels are 'a', 'b', 'c'"),
        ("g", {"at": {"q": 1}}, "no predictor 'q'"),
        ("g", {"at": {"x": "high"}}, "'x': 'high' is not a finite number"),
        ("g", {"at": {"x": np.nan}}, "'x': nan is not a finite number"),
        ("g", {"at": {"x": []}}, "one or more values of 'x'"),
        ("g", {"at": {"x": -1}}, r"log\(x\) is infinite or undefined where x is -1"),
        ("g", {"at": {"day": 3}}, "'day': 3 is not a date"),
        ("g", {"at": {"x": range(20_000), "day": ["2024-01-01"] * 2000}}, "the limit is"),
        ("g", {"weights": "cells"}, "weights must be one of 'equal', 'observed'"),
        ("g", {"level": 95}, "level must be between 0 and 1"),
    ],
)
def test_bad_input_is_named(variables, options, words):
    with pytest.raises(ValueError, match=words):
        gm.means(gm.lm("y ~ g + log(x) + day", SHOP), variables, **options)
