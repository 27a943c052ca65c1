import io
import pickle

import numpy as np
import pandas as pd
import pytest

import gramian as gm
from gramian import progress
from selection.r_searches import TABLE


def test_a_selection_prints_its_path_and_its_formula():
    assert repr(gm.step(gm.lm("y ~ x + z + u + q + k", TABLE))).splitlines() == [
        "Mixed stepwise selection by AIC",
        "",
        "step action term df p_value df_resid    rss    aic    bic     r2 r2_change",
        "   0 start        0               52  95.57 216.20 235.05 0.7290",
        "   1 drop   k     3   0.415       55 100.91 213.47 226.03 0.7139   -0.0151",
        "   2 drop   q     1   0.470       56 101.88 212.04 222.51 0.7111   -0.0028",
        "",
        "Selected: y ~ x + z + u",
    ]


def test_subsets_print_every_term():
    table = gm.best_subsets(gm.lm("y ~ . - s - rare - w0", TABLE))
    assert repr(table).splitlines()[-1].endswith(" + ".join(table["terms"].iloc[-1]))
    assert type(table.sort_values("bic")) is pd.DataFrame


@pytest.mark.parametrize("search", [gm.step, gm.prune_vif, gm.best_subsets])
def test_html_escapes_names_and_results_pickle(search):
    result = search(gm.lm("y ~ x + u + `<b>`", TABLE.assign(**{"<b>": TABLE["u"] + TABLE["q"]})))
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


@pytest.mark.parametrize("is_terminal", [True, False])
@pytest.mark.parametrize(
    ("search", "title"),
    [(gm.step, "Stepwise search"), (gm.best_subsets, "Best subsets"), (gm.prune_vif, "Pruning")],
)
def test_progress_shows_only_on_a_terminal(search, title, is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)
    rng = np.random.default_rng(0)
    search(gm.lm_fit(rng.normal(size=(200, 32)), rng.normal(size=200)))
    assert (title in stream.getvalue()) == is_terminal
