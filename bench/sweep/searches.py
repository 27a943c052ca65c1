"""Cross-validation, selection, and the tests whose peer is R."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import scale

import gramian as gm
from ours import after_our_fit, with_our_fit
from peers.r import in_r, r_step, r_subsets
from peers.validation import numpy_folds, numpy_leverages
from problems import Problem
from race import Race, calling, shape_name
from sweep import Draw

AFTER_LM = "fit <- lm(y ~ ., table, y = TRUE)"


def positive(shape: tuple[int, int], seed: int) -> Problem:
    problem = Problem(*shape, seed)
    problem.y = (problem.y - problem.y.min() + 1) ** 2
    return problem


def pruned_by_hand(problem: Problem, threshold: float) -> object:
    correlations, kept = np.corrcoef(problem.X.T), list(range(problem.X.shape[1]))
    while (
        inflation := np.linalg.inv(correlations[np.ix_(kept, kept)]).diagonal()
    ).max() > threshold:
        del kept[inflation.argmax()]
    return np.linalg.lstsq(problem.with_ones[:, [0, *np.add(kept, 1)]], problem.y)


def neighbours(problem: Problem) -> object:
    X = scale(problem.X)
    return [
        model_selection.cross_val_predict(KNeighborsRegressor(k), X, problem.y, cv=10)
        for k in (1, 5, 9)
    ]


def races(draw: Draw) -> Iterator[Race]:
    def race(name: str, shape: Any, ours: Any, peers: Any, make: Any = None) -> Race:
        data = partial(make, shape, draw.seed()) if make else partial(Problem, *shape, draw.seed())
        return Race(f"{name}, {shape_name(*shape)}", data, ours, peers)

    def predictions(k: Any) -> Callable[[gm.Fit], object]:
        return lambda fit: gm.cross_validate(fit, k).predictions

    for shape in [*draw.small_and_large(), (draw.size(1e4, 5e4), draw.size(100, 400))]:
        k = draw.size(3, 30)
        by_hand = {"NumPy": partial(numpy_folds, k)}
        yield race(f"{k} folds", shape, with_our_fit(predictions(k)), by_hand)
        yield race(
            "leave-one-out", shape, with_our_fit(predictions("loo")), {"NumPy": numpy_leverages}
        )
    for shape in draw.small_and_large(25, 3e5):
        yield race("stepwise", shape, with_our_fit(gm.step), r_step())
        yield race("best subsets", shape, with_our_fit(gm.best_subsets), r_subsets())
    for shape in [
        (draw.size(200, 3000), draw.size(4, 12)),
        (draw.size(5e3, 5e4), draw.size(80, 300)),
    ]:
        ours = with_our_fit(partial(gm.prune_vif, threshold=1.8))
        yield race(
            "prune_vif", shape, ours, {"NumPy": calling(partial(pruned_by_hand, threshold=1.8))}
        )
    for shape in draw.small_and_large(8, 1e5):
        yield race(
            "compare_knn",
            shape,
            with_our_fit(gm.compare_knn),
            {"scikit-learn": calling(neighbours)},
        )
    for shape in draw.small_and_large(cells=1e6):
        profile = in_r("MASS", "boxcox(fit, plotit = FALSE)", "MASS", AFTER_LM)
        yield race("Box-Cox", shape, after_our_fit(gm.box_cox), profile, positive)
        test = in_r("lmtest", "dwtest(fit)", "lmtest", AFTER_LM)
        yield race("Durbin-Watson", shape, after_our_fit(gm.durbin_watson), test)
    for shape in draw.small_and_large():
        yield race(
            "train_test_split",
            shape,
            {"pandas": calling(lambda problem: gm.train_test_split(problem.frame))},
            {
                "scikit-learn": calling(
                    lambda problem: model_selection.train_test_split(problem.frame)
                )
            },
        )
