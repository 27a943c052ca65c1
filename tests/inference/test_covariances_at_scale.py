"""The sandwiches on enough rows for several runs, against their definitions in NumPy."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gramian as gm

ROWS = 120_003

COVARIANCES = {
    **{name: name for name in ("HC0", "HC1", "HC2", "HC3")},
    "few clusters": gm.Cluster("region"),
    "many small clusters": gm.Cluster("pair"),
    "scattered clusters": gm.Cluster("firm"),
    "two ways": gm.Cluster("firm", "region"),
    "two ways that never meet twice": gm.Cluster("pair", "turn"),
    "no lag": gm.NeweyWest(0),
    "short lags": gm.NeweyWest(5),
    "lags longer than a run": gm.NeweyWest(20_000),
}
every_covariance = pytest.mark.parametrize("name", COVARIANCES)

# A stored design, and one that is computed in batches and has factors and both kinds of weights.
MODELS = {
    "plain": ("y ~ a + b + c", {}),
    "weighted": ("y ~ a + I(b^2) + g * c", {"weights": "w", "freq_weights": "f"}),
}


@cache
def table():
    rng = np.random.default_rng(1)
    row = np.arange(ROWS)
    data = pd.DataFrame(
        {
            # Multiples of 2^-10, so that nearly collinear columns can be made from them exactly.
            **{name: np.round(1024 * rng.normal(3, 1, ROWS)) / 1024 for name in "abc"},
            "g": pd.Categorical.from_codes(rng.integers(0, 3, ROWS), list("pqr")),
            "w": rng.uniform(0.2, 3, ROWS) * (rng.random(ROWS) > 0.01),
            "f": rng.integers(0, 3, ROWS),
            "region": row // 4001,
            "pair": row // 2,
            "turn": row % 101,
            "firm": rng.integers(0, 5000, ROWS),
        }
    )
    noise = np.convolve(rng.standard_normal(ROWS), [1, 0.6, 0.3], "same")
    data["y"] = 1 + data["a"] - 2 * data["c"] + noise * data["b"]
    # At both ends, across many blocks, around a lone row, and here and there.
    data.loc[(row < 300) | (row > ROWS - 40) | (abs(row - 50_000) < 20_000), "a"] = np.nan
    data.loc[50_000, "a"] = 2.5
    data.loc[rng.random(ROWS) < 0.02, "y"] = np.nan
    return data


def meat(scores, leverage, rows, vcov):
    n, k = scores.shape
    if isinstance(vcov, gm.NeweyWest):
        kernel = 1 - np.abs(np.arange(-vcov.lags, vcov.lags + 1)) / (vcov.lags + 1)
        size = 1 << 18
        spectrum = np.fft.rfft(scores, size, axis=0) * np.fft.rfft(kernel, size)[:, None]
        return scores.T @ np.fft.irfft(spectrum, size, axis=0)[vcov.lags : vcov.lags + n]
    if isinstance(vcov, gm.Cluster):

        def one_way(*ways):
            sums = pd.DataFrame(scores).groupby([rows[way].to_numpy() for way in ways]).sum()
            return (sums.T @ sums).to_numpy() * len(sums) / (len(sums) - 1) * (n - 1) / (n - k)

        both = one_way(*vcov.ways) if len(vcov.ways) == 2 else 0
        return sum(map(one_way, vcov.ways)) - both
    divisor = {"HC0": 1, "HC1": (n - k) / n, "HC2": 1 - leverage, "HC3": (1 - leverage) ** 2}[vcov]
    return (scores.T / divisor) @ scores


@cache
def decomposed(model):
    rows = table().dropna()
    if model == "plain":
        root, columns = np.ones(len(rows)), [rows["a"], rows["b"], rows["c"]]
    else:
        rows = rows.loc[rows.index.repeat(rows["f"] * (rows["w"] > 0))]
        root, dummies = np.sqrt(rows["w"].to_numpy()), [rows["g"] == level for level in "qr"]
        columns = [
            rows["a"],
            rows["b"] ** 2,
            *dummies,
            rows["c"],
            *(rows["c"] * d for d in dummies),
        ]
    q, r = np.linalg.qr(np.column_stack([np.ones(len(rows)), *columns]) * root[:, None])
    y = rows["y"].to_numpy() * root
    return rows, q, np.linalg.inv(r), y - q @ (q.T @ y)


@cache
def reference(model, name):
    rows, q, inverse, residuals = decomposed(model)
    scores = q * residuals[:, None]
    return inverse @ meat(scores, (q * q).sum(axis=1), rows, COVARIANCES[name]) @ inverse.T


def assert_same_covariance(actual, expected):
    errors = np.sqrt(np.diag(expected))
    scale = np.outer(errors, errors)
    assert_allclose(actual / scale, expected / scale, rtol=0, atol=1e-10)


def fit(model, name, **options):
    formula, weights = MODELS[model]
    return gm.lm(formula, table(), vcov=COVARIANCES[name], **weights, **options)


@every_covariance
@pytest.mark.parametrize("model", MODELS)
def test_each_kernel_set_follows_the_definition(model, name, isa):
    result = fit(model, name)
    assert result.solver.isa == isa
    assert_same_covariance(result.cov.to_numpy(), reference(model, name))


@every_covariance
@pytest.mark.parametrize("model", MODELS)
def test_threads_change_no_bit(model, name):
    single = fit(model, name, threads=1)
    for threads in (2, 7):
        assert_array_equal(fit(model, name, threads=threads).cov, single.cov)


@every_covariance
def test_nearly_collinear_columns_far_from_zero_keep_ten_digits(name, isa):
    data = table()
    far = data.assign(p=data["a"] + 2**20, q=data["a"] + data["b"] / 2**17)
    # The coefficients of (1, p, q, c), from those of (1, a, b, c).
    change = np.array(
        [[1, -(2**20), 2**37, 0], [0, 1, -(2**17), 0], [0, 0, 2**17, 0], [0, 0, 0, 1]]
    )
    result = gm.lm("y ~ p + q + c", far, vcov=COVARIANCES[name])
    assert_same_covariance(result.cov.to_numpy(), change @ reference("plain", name) @ change.T)
    assert_allclose(result.f_statistic, fit("plain", name).f_statistic, rtol=1e-9)


@every_covariance
def test_with_vcov_gives_the_same_bits_and_leaves_the_fit_alone(name):
    classical = gm.lm(MODELS["plain"][0], table())
    errors = classical.se
    robust = classical.with_vcov(COVARIANCES[name])
    assert_array_equal(robust.cov, fit("plain", name).cov)
    assert_array_equal(classical.se, errors)
    assert_array_equal(robust.with_vcov("classical").se, errors)


@every_covariance
def test_changed_data_gives_no_covariance(name):
    columns = {key: column.to_numpy().copy() for key, column in table().items() if key != "g"}
    classical = gm.lm(MODELS["plain"][0], columns)
    columns["b"][np.flatnonzero(~np.isnan(classical.residuals))[-1]] += 1e-9
    with pytest.raises(gm.DataError, match="changed"):
        classical.with_vcov(COVARIANCES[name])
