"""How often a fit reads its source."""

import numpy as np
import pytest

import gramian as gm
from effects.panels import crossed, few_movers
from sources.stores import assert_same_fit, pieces

TABLE = crossed(rows=12_000, firms=300).assign(tick=np.arange(12_000))

COVARIANCES = {
    "HC1": "HC1",
    "HC3": "HC3",
    "clusters": gm.Cluster("firm"),
    "two-way clusters": gm.Cluster("firm", "year"),
    "Newey-West": gm.NeweyWest(3, time="tick", unit="state"),
}


class Counted:
    def __init__(self, table):
        self.batches, self.readings = pieces(table, 5000), 0

    def __iter__(self):
        """Finding the columns' names takes only the first batch."""
        yield from self.batches
        self.readings += 1


def readings(formula, table=TABLE, **options):
    source = Counted(table)
    assert_same_fit(gm.lm(formula, source, **options), gm.lm(formula, table, **options))
    return source.readings


def test_a_classical_fit_takes_one():
    assert readings("y ~ x + z + g", weights="w") == 1


@pytest.mark.filterwarnings("ignore:The two-way covariance had")
@pytest.mark.parametrize("vcov", [*COVARIANCES.values(), gm.NeweyWest(3)], ids=str)
def test_a_robust_fit_takes_two(vcov):
    assert readings("y ~ x + z + g", weights="w", vcov=vcov) == 2


@pytest.mark.parametrize("effects", ["firm", "firm + year", "firm + state^year + shift"])
def test_fixed_effects_take_three(effects):
    assert readings(f"y ~ x + z + g | {effects}", weights="w") <= 3


def test_effects_that_few_rows_connect_take_no_more():
    assert readings("y ~ x + z | worker + firm", few_movers(3000, 500)) <= 3


@pytest.mark.filterwarnings("ignore:The two-way covariance had")
@pytest.mark.parametrize("effects", ["firm", "firm + year"])
@pytest.mark.parametrize("name", COVARIANCES)
def test_both_take_four(name, effects):
    assert readings(f"y ~ x + z + g | {effects}", vcov=COVARIANCES[name]) <= 4
