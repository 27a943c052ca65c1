"""On a cluster of separate processes, on loopback."""

import os
import signal
from functools import partial
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import gramian as gm
from sources.stores import SALES, assert_close, assert_same_fit, sales

FORMULA = "y ~ x * g + factor(k) + flag"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # Even without a dashboard there is a status server, by default on every interface.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path_factory.mktemp("dask")),
    )
    with cluster, Client(cluster) as client:
        yield client


@pytest.mark.parametrize("partitions", [1, 3, 20])
def test_any_partitioning_gives_the_fit_in_memory(client, partitions):
    frame = dd.from_pandas(SALES, npartitions=partitions)
    for formula in (FORMULA, "y ~ poly(x, 3) + ns(z, df = 3) + g"):
        assert_same_fit(gm.lm(formula, frame, weights="w"), gm.lm(formula, SALES, weights="w"))


def test_empty_partitions_and_row_passes(client):
    frame = dd.from_pandas(SALES, npartitions=4)
    fit, expected = (
        gm.lm("y ~ x + g", data[data.z > 4], vcov=gm.Cluster("firm")) for data in (frame, SALES)
    )
    assert_same_fit(fit, expected)
    assert_close(fit.residuals, expected.residuals)


def test_only_summaries_travel(client):
    def refuse_to_travel(part):
        class Rooted(pd.DataFrame):
            _constructor = property(lambda self: type(self))

            def __reduce_ex__(self, protocol):
                raise RuntimeError("rows were sent")

        return Rooted(part)

    whole = sales(20_000)
    frame = dd.from_pandas(whole, npartitions=6).map_partitions(
        refuse_to_travel, meta=whole[:0], enforce_metadata=False
    )
    formula = "y ~ scale(x) + g"
    assert_same_fit(gm.lm(formula, frame), gm.lm(formula, whole))


def test_an_error_counts_rows_from_the_first_partition(client):
    frame = SALES.assign(z=SALES.z.mask(SALES.index.isin([432, 590]), np.inf))
    with pytest.raises(gm.DataError, match="'z' is infinite in row 432"):
        gm.lm("y ~ z", dd.from_pandas(frame, npartitions=11))


def test_a_worker_that_dies_mid_fit_loses_and_repeats_no_rows(client, tmp_path):
    def die_once(marker, caller, part):
        if 300 in part.index and os.getpid() != caller and not Path(marker).exists():
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    marker = tmp_path / "died"
    frame = dd.from_pandas(SALES, npartitions=12)
    frame = frame.map_partitions(partial(die_once, str(marker), os.getpid()), meta=frame._meta)
    assert_same_fit(gm.lm(FORMULA, frame), gm.lm(FORMULA, SALES))
    assert marker.exists()


def test_the_local_scheduler():

    with dask.config.set(scheduler="threads"):
        fit = gm.lm(FORMULA, dd.from_pandas(SALES, npartitions=9))
    assert_same_fit(fit, gm.lm(FORMULA, SALES))
