import numpy as np
import pytest

import gramian as gm
from effects.panels import (
    assert_close,
    assert_same_model,
    crossed,
    few_movers,
    on_dummies,
    with_columns,
)

PANELS = {
    "firm": crossed(),
    "firm + year": crossed(),
    "worker + firm": few_movers(20_000, 5_000),
    "worker + firm + year": few_movers(8_000, 2_000, reach=5),
}


@pytest.fixture(params=PANELS)
def effects(request):
    return request.param


def in_the_span(effects, seed=0):
    """Whole numbers, so that adding them to a column of few digits is exact."""
    rng, data = np.random.default_rng(seed), PANELS[effects]
    names = effects.split(" + ")
    return sum(rng.integers(-99, 99, data[name].max() + 1)[data[name]] for name in names) * 1.0


def test_huge_effects_and_offsets_cost_no_digits(effects, isa):
    data = PANELS[effects].copy()
    data[["x", "z", "y"]] = np.round(data[["x", "z", "y"]] * 256) / 256
    plain = gm.lm(f"y ~ x + z | {effects}", data, vcov="HC1")
    data["x"] += 2.0**40
    data["z"] += 2.0**9 * in_the_span(effects, 1)
    data["y"] += 2.0**9 * in_the_span(effects, 2) - 2.0**35
    fit = gm.lm(f"y ~ x + z | {effects}", data, vcov="HC1")
    assert_close(fit.coef, plain.coef, 10)
    assert_close(fit.se, plain.se, 10)
    assert_close(fit.residuals, plain.residuals, 9)


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_units_change_nothing(unit):
    data, formula = crossed(), "y ~ x * C(g, sum) | firm + year"
    scaled = data.assign(x=data.x * unit, y=data.y * unit, w=data.w / unit)
    assert_close(gm.lm(formula, scaled, weights="w").t, gm.lm(formula, data, weights="w").t, 10)


def test_weights_of_very_different_sizes():
    data, formula = few_movers(240, 80, reach=4), "y ~ x + z | worker + firm"
    data["w"] = 10.0 ** np.random.default_rng(0).uniform(-4, 4, len(data))
    fit, dummies = gm.lm(formula, data, weights="w"), on_dummies(formula, data, weights="w")
    assert_same_model(fit, dummies, 8)


def test_residuals_of_a_long_chain_are_the_planted_ones():
    # Each pair of rows shares its levels, so errors of opposite sign are orthogonal to them all.
    rng, pairs = np.random.default_rng(0), 60_000
    link = np.repeat(rng.permutation(pairs), 2)
    worker, firm = link // 2, (link + 1) // 2
    errors = np.repeat(rng.normal(size=pairs), 2) * np.tile([1, -1], pairs)
    y = errors + rng.normal(size=pairs)[worker] + np.cumsum(rng.normal(size=pairs))[firm]
    fit = gm.lm("y ~ 1 | worker + firm", {"y": y, "worker": worker, "firm": firm})
    assert_close(fit.residuals, errors, 10)
    # With the diagonal alone it would take one for each of the 30,000 firms.
    assert fit.solver.iterations < 30


def test_chain_between_the_two_smaller_factors():
    rng, rows = np.random.default_rng(0), np.arange(16_000)
    data = with_columns(rng, a=rows // 8, b=(rows + 4) // 8, c=rng.permutation(rows) // 7)
    fit = gm.lm("y ~ x | a + b + c", data)
    # A link of a chain has an effect to itself, so its residuals sum to zero.
    steps = np.bincount(rows // 4, np.nan_to_num(fit.residuals))
    assert np.abs(steps).max() < 1e-8
    assert fit.solver.iterations < 200


def test_iteration_that_cannot_converge_raises():
    rng = np.random.default_rng(0)
    data = with_columns(rng, **{name: rng.integers(300, size=1500) for name in "abc"})
    with pytest.raises(gm.DataError, match="did not converge"):
        gm.lm("y ~ x | a + b + c", data, weights=10.0 ** rng.uniform(-50, 50, 1500))


def test_absorbed_predictor_is_aliased(effects, method, isa):
    data = PANELS[effects].assign(trait=in_the_span(effects) / 7 + 1e6, one=0.1)
    with pytest.warns(gm.GramianWarning, match="'(trait|one)' is aliased.*absorbed by the fixed"):
        fit = gm.lm(f"y ~ trait + x + one | {effects}", data, method=method)
    without = gm.lm(f"y ~ x | {effects}", data)
    assert fit.aliased == ["trait", "one"]
    assert fit.df_resid == without.df_resid
    assert (fit.coef.x, fit.se.x) == pytest.approx((without.coef.x, without.se.x), rel=1e-10)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_sum_of_a_column_and_effects_is_aliased(effects, dtype):
    data = PANELS[effects]
    data = data.assign(age=(data.x / 3 + in_the_span(effects) / 7).astype(dtype))
    with pytest.warns(gm.GramianWarning, match="combination of 'x' and the fixed effects"):
        assert gm.lm(f"y ~ x + z + age | {effects}", data).aliased == ["age"]


def test_little_variation_within_levels_is_enough(effects):
    data = PANELS[effects]
    data = data.assign(x=np.round(data.x * 16) / 16)
    with pytest.warns(gm.GramianWarning, match="Nearly collinear"):
        fit = gm.lm(f"y ~ x | {effects}", data.assign(x=data.x + 2.0**20 * in_the_span(effects)))
    assert fit.coef.x == pytest.approx(gm.lm(f"y ~ x | {effects}", data).coef.x, rel=1e-8)


def test_response_that_the_effects_explain_is_a_perfect_fit(effects):
    with pytest.warns(gm.GramianWarning, match="perfect fit"):
        fit = gm.lm(f"y ~ x | {effects}", PANELS[effects].assign(y=in_the_span(effects) / 7))
    assert fit.r2 == pytest.approx(1, abs=1e-15)
    assert np.isnan(fit.within_r2)
