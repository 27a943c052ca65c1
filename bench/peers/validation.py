"""Cross-validation."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from problems import Problem


def scikit_learn_folds(k: int, problem: Problem) -> Callable[[], object]:
    folds = KFold(k, shuffle=True, random_state=0)
    return lambda: cross_val_predict(LinearRegression(), problem.X, problem.y, cv=folds)


def numpy_folds(k: int, problem: Problem) -> Callable[[], object]:
    X, y = problem.with_ones, problem.y

    def run() -> object:
        folds = np.array_split(np.random.default_rng(0).permutation(len(y)), k)
        parts = [(X.take(rows, axis=0), y[rows]) for rows in folds]
        grams = np.array([part.T @ part for part, _ in parts])
        moments = np.array([response @ part for part, response in parts])
        slopes = np.linalg.solve(grams.sum(0) - grams, (moments.sum(0) - moments)[..., None])
        predictions = np.empty(len(y))
        for rows, (part, _), fold_slopes in zip(folds, parts, slopes, strict=True):
            predictions[rows] = part @ fold_slopes[:, 0]
        return predictions

    return run


def numpy_leverages(problem: Problem) -> Callable[[], object]:
    X, y = problem.with_ones, problem.y

    def run() -> object:
        inverse = linalg.inv(linalg.cholesky(X.T @ X))
        basis = X @ inverse
        residuals = y - basis @ (y @ basis)
        return y - residuals / (1 - np.einsum("ij,ij->i", basis, basis))

    return run
