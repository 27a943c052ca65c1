"""Cross-validation and selection against scikit-learn, NumPy and R."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import linalg
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

import gramian as gm
from array_races import Problem
from race import Contender, Race, SelfTimed

FOLDS = 10

# The first round warms R up, unless it is long enough not to need that.
R_PROGRAM = """
arguments <- commandArgs(TRUE)
size <- as.integer(arguments[2:3])
cells <- matrix(readBin(arguments[1], "double", prod(size)), size[1])
X <- cells[, -1]
y <- cells[, 1]
colnames(X) <- paste0("x", seq_len(ncol(X)))
table <- data.frame(y, X)
work <- function() {%s}
times <- numeric()
while (sum(times) < 2) {
  start <- Sys.time()
  work()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
"""


def in_r(name: str, work: str, package: str = "stats") -> dict[str, Contender]:
    """Timed inside R, with the data loaded. Nothing if R or the package is absent."""
    check = ["Rscript", "-e", f"library({package})"]
    if not shutil.which("Rscript") or subprocess.run(check, capture_output=True).returncode:
        return {}

    def seconds(problem: Problem) -> float:
        cells = np.column_stack([problem.y, problem.X])
        with tempfile.TemporaryDirectory() as folder:
            program, data = Path(folder, "race.R"), Path(folder, "cells")
            program.write_text(f"library({package})" + R_PROGRAM % work)
            cells.T.tofile(data)
            return float(
                subprocess.check_output(["Rscript", program, data, *map(str, cells.shape)])
            )

    return {name: lambda problem: SelfTimed(partial(seconds, problem))}


def after_a_fit(work: Callable[[gm.Fit], object]) -> dict[str, Contender]:
    """The peers start from the data, so the fit is on the clock too."""
    return {"with the fit": lambda problem: lambda: work(gm.lm_fit(problem.X, problem.y))}


def of_a_fit(work: Callable[[gm.Fit], object]) -> dict[str, Contender]:
    """The call alone, and also with the fit that it takes."""
    alone = {"of a fit": lambda problem: partial(work, gm.lm_fit(problem.X, problem.y))}
    return alone | after_a_fit(work)


def scikit_learn_folds(problem: Problem) -> Callable[[], object]:
    folds = KFold(FOLDS, shuffle=True, random_state=0)
    return lambda: cross_val_predict(LinearRegression(), problem.X, problem.y, cv=folds)


def numpy_folds(problem: Problem) -> Callable[[], object]:
    X, y = problem.with_ones, problem.y

    def run() -> object:
        folds = np.array_split(np.random.default_rng(0).permutation(len(y)), FOLDS)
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


def validation_race(name: str, k: int | str, peers: dict[str, Contender], target: float) -> Race:
    return Race(
        name,
        partial(Problem, 1_000_000, 20),
        of_a_fit(lambda fit: gm.cross_validate(fit, k).predictions),
        peers,
        target,
    )


RACES = [
    validation_race(
        "10 folds, 1M x 20, scikit-learn", FOLDS, {"scikit-learn": scikit_learn_folds}, 100
    ),
    validation_race("10 folds, 1M x 20, NumPy", FOLDS, {"NumPy": numpy_folds}, 3),
    validation_race("Leave-one-out, 1M x 20", "loo", {"NumPy": numpy_leverages}, 3),
    Race(
        "Mixed stepwise, 50k x 40",
        partial(Problem, 50_000, 40),
        after_a_fit(gm.step),
        in_r("R's step", 'step(lm(y ~ ., table), direction = "both", trace = 0)'),
        1000,
    ),
    Race(
        "Best subsets, 10k x 30",
        partial(Problem, 10_000, 30),
        after_a_fit(gm.best_subsets),
        in_r("leaps", "regsubsets(X, y, nvmax = ncol(X))", "leaps"),
        2,
    ),
]
