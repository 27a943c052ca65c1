"""Panels to fit, and the same models with their dummies written out."""

import warnings

import numpy as np
import pandas as pd

import gramian as gm


def with_columns(rng, **factors):
    """Predictors and a response that both lean on the factors."""
    data = pd.DataFrame(factors)
    rows = len(data)
    lean = sum(rng.normal(size=codes.max() + 1)[codes] for codes in factors.values())
    data["x"] = rng.normal(size=rows) + lean
    data["z"] = rng.normal(size=rows) - lean / 2
    data["g"] = rng.choice(list("abc"), rows)
    data["w"] = rng.uniform(0.2, 5, rows)
    data["copies"] = rng.integers(1, 4, rows)
    data["y"] = 2 * data.x - data.z + (data.g == "b") + 3 * lean + rng.normal(size=rows)
    return data


def crossed(rows=900, firms=40, seed=0):
    """Well connected, and with too many rows to a level for any singleton."""
    rng = np.random.default_rng(seed)
    sizes = {"firm": firms, "year": 7, "state": 5, "shift": 4}
    return with_columns(rng, **{name: rng.integers(k, size=rows) for name, k in sizes.items()})


def few_movers(workers=600, firms=150, years=4, reach=1):
    """Every firm is joined to the next by one worker, and a few more move up to `reach` firms."""
    rng = np.random.default_rng(1)
    worker, year = np.divmod(np.arange(workers * years), years)
    steps = rng.integers(1, reach + 1, workers) * (rng.random(workers) < 0.3)
    steps[:firms] = 1
    firm = np.minimum(worker % firms + steps[worker] * (year >= years // 2), firms - 1)
    order = rng.permutation(len(worker))
    return with_columns(rng, worker=worker[order], firm=firm[order], year=year[order])


def on_dummies(formula, data, **options):
    """The first factor takes the intercept's place. Redundant dummies are aliased in silence."""
    model, effects = formula.split(" | ")
    response, terms = model.split(" ~ ")
    data, names = data.copy(), []
    for number, effect in enumerate(effects.split(" + ")):
        codes = data.groupby(effect.split("^")).ngroup()
        data[f"f{number}"] = pd.Categorical(codes.where(codes >= 0))
        names.append(f"f{number}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*aliased", gm.GramianWarning)
        return gm.lm(f"{response} ~ {' + '.join(names)} + {terms}", data, **options)


def assert_close(actual, expected, digits=9):
    """Against the largest value, since one near zero has no digits of its own."""
    size = np.abs(np.nan_to_num(expected)).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=10.0**-digits * size)


def assert_same_model(fit, dummies, digits=9):
    names = fit.coef.index
    np.testing.assert_allclose(fit.coef, dummies.coef[names], rtol=10.0**-digits)
    assert_close(fit.residuals, dummies.residuals, digits)
    assert_close(fit.fitted, dummies.fitted, digits)
    for name in ("nobs", "rss", "tss", "r2", "rmse", "loglik"):
        np.testing.assert_allclose(getattr(fit, name), getattr(dummies, name), rtol=10.0**-digits)
