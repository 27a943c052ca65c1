import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gramian as gm
from selection.r_searches import TABLE, published


def by_scikit_learn(formula, count):
    scores = []
    for _, held in TABLE.groupby("fold"):
        training, held = TABLE.drop(held.index), held.dropna(subset="gap")
        fit = gm.lm(formula, training)
        X = fit.model_matrix().iloc[:, 1:]
        model = make_pipeline(StandardScaler(), KNeighborsRegressor(count))
        model.fit(X.to_numpy(), (training["y"] - training["o"])[X.index])
        distance = abs(held["x"] - training["x"].mean())
        columns = [held["gap"], held["z"], held["g"] == "b", held["g"] == "c", distance]
        errors = model.predict(np.column_stack(columns)[:, : X.shape[1]]) + held["o"] - held["y"]
        scores.append([np.sqrt(np.mean(errors**2)), np.mean(abs(errors))])
    return np.mean(scores, axis=0)


@pytest.mark.parametrize("learnt", ["", " + abs(x - mean(x))"])
def test_it_agrees_with_scikit_learn(learnt):
    formula = f"y ~ gap + z + g + offset(o){learnt}"
    fit = gm.lm(formula, TABLE)
    table = gm.compare_knn(fit, (3, 7), folds="fold")
    cv = gm.cross_validate(fit, folds="fold")
    assert table.index.tolist() == ["ols", "knn(3)", "knn(7)"]
    assert table.loc["ols"].tolist() == [cv.rmse, cv.mae]
    assert_allclose(table[1:], [by_scikit_learn(formula, count) for count in (3, 7)], rtol=1e-9)


def test_weights_weigh_the_neighbours_and_the_scores():
    data = {"x": [0, 1, 5, 0.2, 4.9, 9], "y": [0, 4, 8, 2, 3, 0], "w": [1, 3, 1, 2, 2, 4]}
    fit = gm.lm("y ~ x", data, freq_weights="w")
    table = gm.compare_knn(fit, 2, folds=[0, 0, 0, 1, 1, 1])
    first = (1 * 2.5 + 3 * 1.5 + 1 * 7) / 5
    second = (2 * 1 + 2 * 2 + 4 * 5) / 8
    assert table.loc["knn(2)", "mae"] == pytest.approx((first + second) / 2)


def test_rows_that_ols_cannot_predict_are_scored_by_neither():
    with pytest.warns(gm.GramianWarning, match="1 row"):
        table = gm.compare_knn(gm.lm("y ~ x + z + lone", TABLE), folds="fold")
    changed = TABLE.assign(y=TABLE["y"].mask(TABLE["lone"] > 0, 1e6))
    with pytest.warns(gm.GramianWarning, match="1 row"):
        other = gm.compare_knn(gm.lm("y ~ x + z + lone", changed), folds="fold")
    assert_allclose(other[:2], table[:2], rtol=1e-8)


@pytest.mark.parametrize(
    ("formula", "neighbors", "message"),
    [("y ~ x", 0, "neighbors must be"), ("y ~ x", 55, "too few"), ("y ~ 1", 3, "a predictor")],
)
def test_bad_arguments(formula, neighbors, message):
    with pytest.raises(ValueError, match=message):
        gm.compare_knn(gm.lm(formula, TABLE), neighbors)


def test_neighbours_win_on_auto_until_there_is_noise():
    auto = published("auto")[["mpg", "horsepower"]]
    folds = np.arange(len(auto)) % 10
    mse = gm.compare_knn(gm.lm("mpg ~ .", auto), folds=folds)["rmse"] ** 2
    assert round(mse["ols"]) == 24
    assert mse["knn(9)"] == pytest.approx(19, abs=1)
    noise = np.random.default_rng(0).normal(size=(20, len(auto)))
    noisy = auto.assign(**{f"noise{j}": column for j, column in enumerate(noise)})
    assert gm.compare_knn(gm.lm("mpg ~ .", noisy), folds=folds)["rmse"].idxmin() == "ols"


def test_ctrl_c_leaves_no_search_running(run_python):
    threads = run_python("""
        import os, signal, threading, scipy.spatial
        signal.signal(signal.SIGINT, signal.default_int_handler)

        class Interrupting(scipy.spatial.KDTree):
            is_first = [True]

            def query(self, *arguments, **options):
                if self.is_first and self.is_first.pop():
                    os.kill(os.getpid(), signal.SIGINT)
                return super().query(*arguments, **options)

        scipy.spatial.KDTree = Interrupting
        rng = np.random.default_rng(0)
        try:
            gm.compare_knn(gm.lm_fit(rng.normal(size=(30_000, 10)), rng.normal(size=30_000)))
        except KeyboardInterrupt:
            for thread in threading.enumerate()[1:]:
                thread.join()
            print(threading.active_count())
    """)
    assert threads == "1"
