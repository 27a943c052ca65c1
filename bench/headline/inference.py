"""What follows a fit."""

from functools import partial
from typing import Any

import gramian as gm
from ours import after_our_fit, fitting, gramian_in_both_orders
from peers.formulas import polars_ds_report, pyfixest_formula
from peers.inference import (
    after_statsmodels_fit,
    assumptions,
    cooks_distance,
    leverage_peers,
    statsmodels_fit,
)
from problems import Problem
from race import Race

ROWS, COLUMNS = 1_000_000, 20
FORMULA = Problem(1, COLUMNS).formula


def race(name: str, ours: Any, peers: Any, target: float, passes: int) -> Race:
    return Race(
        f"{name}, 1M x 20",
        lambda: Problem(ROWS, COLUMNS).with_factor("firm", 1000, "codes"),
        ours,
        peers,
        target,
        bytes_read=8 * ROWS * (COLUMNS + 1) * passes,
    )


RACES = [
    race("Leverage", after_our_fit(lambda fit: fit.leverage), leverage_peers(), 3, passes=1),
    race("Influence", after_our_fit(gm.influence), after_statsmodels_fit(cooks_distance), 3, 1),
    race(
        "Fit with HC3",
        gramian_in_both_orders(vcov="HC3"),
        {"polars-ds": polars_ds_report("hc3"), **statsmodels_fit(lambda _: {"cov_type": "HC3"})},
        target=4,
        passes=2,
    ),
    race(
        "Fit with 1,000 clusters",
        {"pandas": lambda panel: partial(fitting(FORMULA, vcov=gm.Cluster("firm")), panel.frame)},
        {
            "pyfixest": pyfixest_formula(FORMULA, {"CRV1": "firm"}),
            **statsmodels_fit(
                lambda panel: {"cov_type": "cluster", "cov_kwds": {"groups": panel.extras["firm"]}}
            ),
        },
        target=10,
        passes=2,
    ),
    race("Check", after_our_fit(gm.check), after_statsmodels_fit(assumptions), 20, passes=2),
]
