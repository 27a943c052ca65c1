"""A table with a column of each kind."""

import numpy as np
import pandas as pd

FIGURES = ["estimate", "std_error"]


def make_shop(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    shop = pd.DataFrame(
        {
            "x": rng.uniform(1, 5, rows),
            "z": rng.normal(size=rows),
            "g": rng.choice(list("abc"), rows, p=[0.5, 0.3, 0.2]),
            "h": rng.choice(["u", "v"], rows, p=[0.7, 0.3]),
            "treated": rng.integers(0, 2, rows),
            "open": rng.random(rows) < 0.4,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90, rows), "D"),
            "firm": rng.integers(0, 12, rows),
            "year": rng.integers(2020, 2024, rows),
            "w": rng.uniform(0.5, 2, rows),
            "copies": rng.integers(0, 4, rows),
        }
    )
    effect = shop.x * (1 + (shop.g == "b")) + shop.z * shop.treated + np.sin(shop.firm)
    return shop.assign(y=10 + effect + rng.normal(size=rows))


SHOP = make_shop()


def figures(table):
    return table[FIGURES].to_numpy()


def predicted(fit, new):
    return fit.predict(new, "confidence")[["fit", "se_fit"]].to_numpy()
