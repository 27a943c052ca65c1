"""Seeded regression problems, each hard in a chosen way."""

import warnings
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import numpy as np

import exact
import gramian as gm

TEN_DIGITS = 1e-10

# At four predictors, "auto" tries the float64 route from 5,462 rows on.
LARGE = 6400


@dataclass(frozen=True)
class Problem:
    X: np.ndarray
    y: np.ndarray
    options: dict = field(default_factory=dict)

    @cached_property
    def solution(self):
        return exact.solve(self.X, self.y, **self.options)

    def fit(self, **options):
        """Hard problems may rightly warn of collinearity or a perfect fit, but never alias."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Nearly collinear|This is a perfect fit")
            return gm.lm_fit(self.X, self.y, **self.options, **options)

    def error_of(self, fit):
        return self.solution.error_of(fit.coef, fit.se)

    @cached_property
    def sensitivity(self):
        """How far the exact answer moves when each input moves by its last bit."""
        rng = np.random.default_rng(0)
        X, y = (np.nextafter(v, rng.choice([-np.inf, np.inf], v.shape)) for v in (self.X, self.y))
        return self.solution.error_of(*replace(self, X=X, y=y).solution[:2])


def benign(rows, columns=4, seed=0):
    """Fresh `X, y` that the float64 route can fit."""
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 1, (rows, columns))
    return X, 2 + X @ rng.normal(0, 1 / np.sqrt(columns), columns) + rng.normal(size=rows)


def results_of(fit):
    """Every number that comes from a pass over the rows, for comparing fits bit by bit."""
    scalars = [fit.nobs, fit.rss, fit.tss, fit.loglik]
    vectors = [fit.coef, fit.se, fit.residuals, fit.fitted, fit.leverage]
    return np.concatenate([scalars, *vectors, fit.cov.to_numpy().ravel()])


def sampled_rows(rows):
    """The rows that shifts may be taken from: 32 evenly spaced strips of 8. The first always is."""
    step = max(rows // 32, 8)
    strips = np.add.outer(np.arange((step - 8) // 2, rows, step), np.arange(8)).ravel()
    return strips[strips < rows]


def make(
    seed=0,
    *,
    rows=LARGE,
    columns=4,
    values="normal",
    condition=1.0,
    offset=0.0,
    noise=1.0,
    x_scale=1.0,
    y_scale=1.0,
    order="random",
    outlier=None,
    weights=None,
    dtype=np.float64,
    intercept=True,
):
    """`outlier` is (where, size). `weights` is "counts", "both", or the decades that they span."""
    rng = np.random.default_rng(seed)
    X = _VALUES[values](rng, (rows, columns))
    if condition > 1:
        rotation = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        X = X * np.geomspace(1, 1 / condition, columns) @ rotation
    slopes = rng.normal(size=columns) / np.sqrt(columns) * (np.arange(columns) % 3 != 2)
    errors = _VALUES["two-valued" if values == "two-valued" else "normal"](rng, (rows, 1))[:, 0]
    data = np.column_stack([X, X @ slopes + noise * errors])
    data += offset * rng.uniform(-1, 1, columns + 1)
    data = data[_ORDERS[order](data)]
    if outlier:
        where, size = outlier
        sampled = sampled_rows(rows)
        cells = {
            "sampled x": (sampled[3], 0),
            "unsampled x": (sampled[7] + 1, 0),
            "sampled y": (sampled[3], -1),
            "unsampled y": (sampled[7] + 1, -1),
            "whole row": (sampled[3], slice(None)),
            "whole sample": (sampled, 0),
        }
        data[cells[where]] += size
    options = {"intercept": intercept}
    if weights in ("counts", "both"):
        options["freq_weights"] = rng.integers(0, 5, rows)
    if weights not in (None, "counts"):
        options["weights"] = 10 ** (
            rng.uniform(-0.5, 0.5, rows) * {"both": 2}.get(weights, weights)
        )
    X, y = data[:, :-1] * x_scale, data[:, -1] * y_scale
    return Problem(X.astype(dtype), y.astype(dtype), options)


# Each kernel set and method then shares one exact solution.
shared = cache(make)


def random_settings(seed):
    """Arguments of `make` that combine difficulties, on both sides of what float64 can solve."""
    rng = np.random.default_rng([1, seed])

    def sometimes(low, high, otherwise):
        return 10 ** rng.uniform(low, high) if rng.random() < 0.5 else otherwise

    def one_of(choices):
        return list(choices)[rng.integers(len(choices))]

    intercept = bool(rng.random() < 0.85)
    return {
        "values": one_of(_VALUES),
        "condition": sometimes(0, 2.5, 1),
        "offset": sometimes(0, 9 if intercept else 1.5, 0),
        "noise": sometimes(-2.5, 1, 1),
        "x_scale": sometimes(-150, 150, 1),
        "y_scale": sometimes(-140, 140, 1),
        "order": one_of(_ORDERS),
        "outlier": (one_of(OUTLIERS), 10 ** rng.uniform(1, 4)) if rng.random() < 0.3 else None,
        "weights": one_of([None, None, None, 1, 8, "counts", "both"]),
        "intercept": intercept,
    }


OUTLIERS = ["sampled x", "unsampled x", "sampled y", "unsampled y", "whole row", "whole sample"]

_VALUES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: rng.lognormal(0, 1.5, shape),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(1),
    # Equal terms round the same way, so that their errors add up and do not cancel.
    "two-valued": lambda rng, shape: np.where(
        rng.random(shape) < rng.uniform(0.1, 0.9, shape[1]),
        rng.uniform(-2, -0.5, shape[1]),
        rng.uniform(0.5, 2, shape[1]),
    ),
}

_ORDERS = {
    "random": lambda data: slice(None),
    "by x": lambda data: np.lexsort(data.T[::-1]),
    "by y": lambda data: np.argsort(data[:, -1]),
    "largest first": lambda data: np.argsort(-np.abs(data - data.mean(axis=0)).sum(axis=1)),
}
