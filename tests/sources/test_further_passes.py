"""Every function of a fit, on a source: it is right, or it says why it cannot be."""

import pickle
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import gramian as gm
from gramian.data.sources import rows
from gramian.data.sources.files import stamps
from gramian.model import residual_quantiles
from sources.stores import SALES, assert_close, assert_same_fit, pieces, sales, write_parts

FORMULA = "y ~ x + bs(z, knots = 2, Boundary.knots = c(-9, 12)) + g + flag"


def outcome(test):
    return [test.statistic, test.p_value]


def robust(vcov):
    return lambda fit: fit.with_vcov(vcov).se


def validated(**arguments):
    return lambda fit: gm.cross_validate(fit, **arguments).predictions


RESIDUAL_TESTS = (
    *(gm.breusch_pagan, gm.white, gm.durbin_watson, gm.breusch_godfrey, gm.reset),
    *(gm.shapiro_wilk, gm.jarque_bera, gm.omnibus),
)
NEED_ROWS = {
    "residuals": lambda fit: fit.residuals,
    "fitted": lambda fit: fit.fitted,
    "leverage": lambda fit: fit.leverage,
    "model_matrix": lambda fit: fit.model_matrix(),
    "augment": lambda fit: fit.augment().pipe(lambda own: own.assign(g=own.g.cat.codes)),
    "HC3": robust("HC3"),
    "Newey-West": robust(gm.NeweyWest(3)),
    "clusters": robust(gm.Cluster("firm", "k")),
    "clusters as a vector": robust(gm.Cluster(np.arange(len(SALES)) % 30)),
    **{test.__name__: lambda fit, test=test: outcome(test(fit)) for test in RESIDUAL_TESTS},
    "skewness": gm.skewness,
    "kurtosis": gm.kurtosis,
    "influence": gm.influence,
    "dfbetas": gm.dfbetas,
    "outliers": lambda fit: len(gm.outliers(fit)),
    "box_cox": lambda fit: gm.box_cox(fit).profile,
    "check": lambda fit: gm.check(fit).table["p_value"],
    "k folds": validated(k=5),
    "loo": validated(k="loo"),
    "groups": validated(k=4, groups="firm"),
    "given folds": validated(folds="k"),
    "compare_knn": partial(gm.compare_knn, k=3),
    "plot": lambda fit: gm.plot(fit).axes[0].dataLim.bounds,
}
NEED_NONE = {
    **{f"anova {kind}": partial(gm.anova, type=kind) for kind in (1, 2, 3, "overall")},
    "nested anova": lambda fit: gm.anova(gm.submodel(fit, ["x"]), fit),
    "linear_hypothesis": lambda fit: outcome(gm.linear_hypothesis(fit, "x = 2")),
    "vif": gm.vif,
    "correlation": gm.correlation,
    "standardized": gm.standardized,
    "step": lambda fit: gm.step(fit).fit.coef,
    "best_subsets": lambda fit: gm.best_subsets(fit)["rss"],
    "prune_vif": lambda fit: gm.prune_vif(fit).fit.coef,
    "tidy": lambda fit: fit.tidy().drop(columns="term"),
    "glance": lambda fit: fit.glance(),
    "matrices": lambda fit: np.vstack([fit.xtx, fit.xtx_inv, fit.cov]),
    "intervals": lambda fit: fit.predict(SALES, "prediction"),
    "score": lambda fit: fit.score(SALES).rmse,
    "pickle": lambda fit: pickle.loads(pickle.dumps(fit)).predict(SALES),
    "plot_coefficients": lambda fit: gm.plot_coefficients(fit).axes[0].dataLim.bounds,
    "plot_correlation": lambda fit: len(gm.plot_correlation(fit).axes),
}


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    """In memory, from files, and from a stream."""
    paths = write_parts(tmp_path_factory.mktemp("parts"), pieces(SALES, 290))
    return [gm.lm(FORMULA, data, weights="w") for data in (SALES, paths, iter(pieces(SALES, 290)))]


@pytest.mark.filterwarnings("ignore:The two-way covariance had")
@pytest.mark.parametrize("name", NEED_ROWS)
def test_files_are_read_again_and_a_stream_says_that_it_cannot_be(fits, name):
    expected, from_files, from_stream = fits
    assert_close(NEED_ROWS[name](from_files), NEED_ROWS[name](expected))
    with pytest.raises(gm.DataError, match="a stream can be read only once"):
        NEED_ROWS[name](from_stream)


@pytest.mark.parametrize("name", NEED_NONE)
def test_what_needs_no_rows_works_on_any_source(fits, name):
    expected, *others = fits
    for fit in others:
        assert_close(NEED_NONE[name](fit), NEED_NONE[name](expected))


@pytest.mark.parametrize("style", ["r", "statsmodels"])
def test_summaries(fits, style):
    expected, from_files, from_stream = fits
    assert str(from_files.summary(style)) == str(expected.summary(style))
    assert "a stream can be read only once" in " ".join(str(from_stream.summary(style)).split())
    assert str(gm.table(from_files, from_stream)) == str(gm.table(expected, expected))
    assert from_stream.equation() == expected.equation()


def test_the_summary_of_a_large_source_reads_nothing(monkeypatch):
    monkeypatch.setattr(residual_quantiles, "_MOST_STREAMED_ROWS", len(SALES) - 1)
    batches = pieces(SALES, 200)
    fit = gm.lm("y ~ x", batches)
    batches.clear()
    assert "so large a source" in " ".join(str(fit.summary()).split())
    assert "Median" in str(gm.lm("y ~ x", SALES).summary())


def test_folds_learn_their_own_constants_under_frequencies():
    fit, expected = (
        gm.lm("y ~ ns(x, df = 3) + g", data, freq_weights="copies")
        for data in (pieces(SALES, 250), SALES)
    )
    assert_close(*(gm.cross_validate(each, 3).predictions for each in (fit, expected)))
    assert str(fit.summary()) == str(expected.summary())


def test_fits_of_a_source_and_of_a_table_compare_by_their_rows():
    small, big = gm.lm("y ~ z", SALES), "y ~ poly(z, 3)"
    assert_close(*(gm.anova(small, gm.lm(big, data)) for data in (pieces(SALES, 250), SALES)))


@pytest.mark.parametrize("way", ["firm", "id", "number"])
def test_a_missing_cluster_drops_its_row_and_huge_ids_stay_apart(way):
    frame = SALES.assign(
        id=pd.array(2**60 + SALES.index % 17, "Int64"), number=(SALES.index % 9) / 2
    )
    frame.loc[[*range(100), 555], way] = None
    fit, expected = (
        gm.lm("y ~ x + g", data, vcov=gm.Cluster(way)) for data in (pieces(frame, 100), frame)
    )
    assert_same_fit(fit, expected)


@pytest.mark.parametrize("start", [0, 0.5, 2**60])
def test_thousands_of_ids_are_found_in_each_batch(start):
    frame = sales(15_000)
    frame["id"] = pd.array(start + np.random.default_rng(0).permutation(15_000) // 3)
    frame.loc[::500, "id"] = None
    fit, expected = (
        gm.lm("y ~ x | id", data, vcov=gm.Cluster("id"))
        for data in (pieces(frame, 4000), frame.assign(id=frame.id.astype("string")))
    )
    assert_same_fit(fit, expected)
    new = frame[1:3].assign(id=[frame.id[1], start + 5001])
    with pytest.warns(gm.GramianWarning, match="Not estimable, and so NaN: 1 row"):
        assert_close(fit.predict(new), [expected.fitted[1], np.nan])


def test_a_stream_refuses_robust_errors_before_it_is_used_up():
    stream = iter(pieces(SALES, 100))
    with pytest.raises(gm.DataError, match="HC1 take a second pass"):
        gm.lm("y ~ x", stream, vcov="HC1")
    assert len(list(stream)) == 5


def test_each_response_of_cbind_drops_its_own_rows():
    formula = "cbind(y, x, log(w)) ~ z + g"
    fits, expected = (gm.lm(formula, data, vcov="HC1") for data in (pieces(SALES, 250), SALES))
    for name in ("coef", "se", "residuals"):
        assert_close(getattr(fits, name), getattr(expected, name))
    with pytest.raises(gm.FormulaError, match="Fit each response on its own"):
        gm.lm(formula, iter(pieces(SALES, 250)))


@pytest.mark.parametrize("formula", ["y ~ x + g | firm + k", "y ~ scale(z) | firm^flag"])
def test_fixed_effects(formula):
    fit, expected = (
        gm.lm(formula, data, weights="w", vcov=gm.Cluster("firm"))
        for data in (pieces(SALES, 250), SALES)
    )
    assert_same_fit(fit, expected)
    assert_close(fit.residuals, expected.residuals)
    assert_close(fit.predict(SALES), expected.predict(SALES))
    with pytest.raises(gm.FormulaError, match="Fixed effects take several passes"):
        gm.lm(formula, iter(pieces(SALES, 250)))


def test_a_saved_fit_of_any_source_predicts(fits, tmp_path):
    for fit in fits[1:]:
        fit.save(tmp_path / "model.json")
        assert_close(gm.load(tmp_path / "model.json").predict(SALES), fits[0].predict(SALES))


def test_clusters_given_as_a_vector_must_be_complete():
    clusters = np.where(SALES.index == 432, np.nan, SALES.index % 30)
    with pytest.raises(gm.DataError, match="row 432"):
        gm.lm("y ~ z", pieces(SALES, 250), vcov=gm.Cluster(clusters))


CHANGES = {
    "a value": lambda part: part.assign(y=part.y.mask(part.index == 400, 1.0)),
    "every sign": lambda part: part.assign(z=-part.z),
    "two levels swapped": lambda part: part.replace({"north": "south", "south": "north"}),
    "a new level": lambda part: part.replace({"north": "up"}),
    "a row more": lambda part: pd.concat([part, part[:1]]),
    "a row fewer": lambda part: part[:-1],
    "a type": lambda part: part.assign(z=part.g),
    "a column gone": lambda part: part.drop(columns="z"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_rows_that_changed_are_an_error(change):
    batches = pieces(SALES, 300)
    fit = gm.lm("y ~ z + g", batches)
    batches[1] = CHANGES[change](batches[1])
    for name in ("residuals", "HC3", "clusters", "k folds", "breusch_pagan"):
        with pytest.raises(gm.DataError, match=r"has changed since|has no column 'z'"):
            NEED_ROWS[name](fit)


@pytest.mark.filterwarnings("ignore:The two-way covariance had")
def test_another_order_matters_only_to_results_by_row():
    batches = pieces(SALES, 300)
    fit, expected = (gm.lm("y ~ z + g", data) for data in (batches, SALES))
    batches[1] = batches[1][::-1]
    tests = "breusch_pagan", "white", "reset", "shapiro_wilk", "jarque_bera", "box_cox"
    assert str(fit.summary()) == str(expected.summary())
    assert gm.check(fit).table.loc["independence", "verdict"] == "not tested"
    for name in ("HC3", "clusters", *tests):
        assert_close(NEED_ROWS[name](fit), NEED_ROWS[name](expected))
    for name in ("residuals", "Newey-West", "k folds", "durbin_watson"):
        with pytest.raises(gm.DataError, match="in another order each time"):
            NEED_ROWS[name](fit)


def test_a_reordered_source_is_held_for_a_test_only_if_it_is_small_enough(monkeypatch):
    batches = pieces(SALES, 300)
    fit, expected = (gm.lm("y ~ x + g | firm", data, weights="w") for data in (batches, SALES))
    batches.reverse()
    assert_close(*(outcome(gm.breusch_pagan(each)) for each in (fit, expected)))
    monkeypatch.setattr(rows, "_MOST_HELD_CELLS", 1000)
    with pytest.raises(gm.DataError, match="ORDER BY"):
        gm.breusch_pagan(fit)


@pytest.mark.parametrize(
    "make",
    [
        partial(gm.lm, "y ~ z + factor(code)"),
        partial(gm.lm, "y ~ z | code"),
        partial(gm.lm_by, "y ~ z", by="code"),
        partial(gm.lm_by, "y ~ z", by=["flag", "code"]),
    ],
)
def test_new_rows_in_a_csv_file_keep_text_that_looks_like_numbers_and_empty_rows(make, tmp_path):
    frame = SALES.assign(code=np.resize(["007", "7", "1.50", "A1"], len(SALES)))
    fit, new = make(frame), frame[["z", "code", "flag"]][:3].reindex([0, -1, 1, 2])
    new.to_csv(tmp_path / "new.csv", index=False)
    assert_close(fit.predict(tmp_path / "new.csv"), np.insert(fit.fitted[:3], 1, np.nan))


def test_new_times_in_a_csv_file_need_an_offset_after_a_fit_in_a_zone(tmp_path):
    times = pd.date_range("2024-03-20", periods=len(SALES), freq="h", tz="Europe/Paris")
    frame, path = SALES.assign(t=times), tmp_path / "new.csv"
    fit = gm.lm("y ~ t", frame)
    frame.to_csv(path, index=False)
    assert_close(fit.predict(path), fit.fitted)
    frame.assign(t=times.tz_localize(None)).to_csv(path, index=False)
    with pytest.raises(gm.DataError, match="has no time zone"):
        fit.predict(path)


def test_the_same_rows_cut_elsewhere_are_no_change():
    batches = pieces(SALES, 300)
    fit = gm.lm("y ~ z + g", batches)
    batches[:] = pieces(SALES.assign(x=0), 451)
    assert_close(fit.residuals, gm.lm("y ~ z + g", SALES).residuals)


@pytest.mark.parametrize("removed", [False, True])
def test_a_file_that_changed_is_named(tmp_path, monkeypatch, removed):
    monkeypatch.setattr(stamps, "_TICK_NANOSECONDS", -(10**9))
    first, second = pieces(SALES, 300)
    paths = write_parts(tmp_path, [first, second])
    fit, expected = (gm.lm("y ~ z", data, vcov=gm.Cluster("firm")) for data in (paths, SALES))
    assert_same_fit(fit, expected)
    paths[1].unlink()
    if not removed:
        second.assign(z=0).to_parquet(paths[1])
    with pytest.raises(gm.DataError, match=r"has changed.*part-001"):
        _ = fit.residuals


def test_a_fresh_file_is_checked_by_its_values_since_the_clock_may_not_have_ticked(
    tmp_path, monkeypatch
):
    now = time.time_ns()
    monkeypatch.setattr(stamps, "_stamp", lambda path: (now + 10**12, now, 1))
    fit = gm.lm("y ~ z", write_parts(tmp_path, [SALES]))
    write_parts(tmp_path, [SALES.assign(z=-SALES.z)])
    with pytest.raises(gm.DataError, match="'z' differs"):
        _ = fit.residuals


def test_a_change_between_learning_and_fitting_is_an_error():
    class Drifting:
        shift = 0

        def __iter__(self):
            self.shift += 1
            yield SALES.assign(z=SALES.z + self.shift)

    with pytest.raises(gm.DataError, match="'z' differs"):
        gm.lm("y ~ scale(z)", Drifting())
