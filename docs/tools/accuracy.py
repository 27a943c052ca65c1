"""Measures correct digits on NIST's problems, and rewrites the tables of docs/accuracy.md.

`make accuracy` runs it, with tests/ on the path: the problems and their scoring are the tests'.
"""

import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from unittest import mock

import numpy as np
import statsmodels.api as sm
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression
from tables import DOCS, write_table

from core.problems import Problem
from core.test_nist import FOLDER, NAMES, digits, load
from gramian import _core

Floats = NDArray[np.float64]

# Coefficients and standard errors, or None for the latter where a tool has none.
Estimates = tuple[Floats, Floats | None]

# Hexadecimal floats carry every bit in both directions.
R_FIT = """
rows <- as.matrix(read.table(file("stdin"), colClasses = "character"))
rows <- matrix(as.numeric(rows), nrow(rows))
fit <- if (%s) lm(rows[, 1] ~ rows[, -1]) else lm(rows[, 1] ~ 0 + rows[, -1])
cat(sub("NA", "nan", sprintf("%%a", c(coef(fit), sqrt(diag(vcov(fit)))))))
"""


def run_r(script: str, text: str = "") -> str:
    command = [os.environ.get("RSCRIPT", "Rscript"), "-e", script]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def design(problem: Problem) -> Floats:
    return sm.add_constant(problem.X) if problem.options["intercept"] else problem.X


def exact(problem: Problem) -> Estimates:
    return problem.solution.coef, problem.solution.se


def gramian(problem: Problem, method: str, isa: str) -> Estimates:
    with mock.patch.dict(os.environ, GRAMIAN_ISA=isa):
        fit = problem.fit(method=method)
    return fit.coef.to_numpy(), fit.se.to_numpy()


def r_lm(problem: Problem) -> Estimates:
    rows = np.column_stack([problem.y, problem.X]).tolist()
    text = "".join(" ".join(map(float.hex, row)) + "\n" for row in rows)
    answer = run_r(R_FIT % str(problem.options["intercept"]).upper(), text)
    coef, se = np.reshape([float.fromhex(word) for word in answer.split()], (2, -1))
    return coef, se


def statsmodels(problem: Problem, **options: str) -> Estimates:
    result = sm.OLS(problem.y, design(problem)).fit(**options)
    return result.params, result.bse


def scikit_learn(problem: Problem, **options: float) -> Estimates:
    model = LinearRegression(fit_intercept=problem.options["intercept"], **options)
    model.fit(problem.X, problem.y)
    return np.append([model.intercept_] * model.fit_intercept, model.coef_), None


def normal_equations(problem: Problem) -> Estimates:
    X = design(problem)
    return np.linalg.solve(X.T @ X, X.T @ problem.y), None


# A column of the tables is the worst of its solvers.
COLUMNS: dict[str, list[Callable[[Problem], Estimates]]] = {
    "Ceiling": [exact],
    "gramian": [partial(gramian, method="auto", isa=isa) for isa in _core.supported_isas()],
    "gramian, QR": [partial(gramian, method="qr", isa=isa) for isa in _core.supported_isas()],
    "R's lm": [r_lm],
    "statsmodels": [statsmodels],
    "statsmodels, QR": [partial(statsmodels, method="qr")],
    "scikit-learn": [scikit_learn],
    "scikit-learn, tol=0": [partial(scikit_learn, tol=0)],
    "Normal equations": [normal_equations],
}


def score(answers: list[Floats], certified: list[str]) -> str:
    """The correct digits of the worst value. One that is missing, or wholly wrong, has none."""
    worst = np.min([digits(answer, certified) for answer in answers])
    return f"{worst:.1f}" if worst > 0 else "0.0"


def main() -> None:
    if not FOLDER.is_dir():
        sys.exit("NIST's problems are not in ../shared/data/nist.")
    warnings.simplefilter("ignore")  # Several peers warn of the conditioning, which is the point.
    coefficients, standard_errors = [], []
    for name in NAMES:
        problem, certified = load(name)
        coefficients.append({"Problem": name})
        standard_errors.append({"Problem": name})
        for column, solvers in COLUMNS.items():
            coef, se = zip(*(solve(problem) for solve in solvers), strict=True)
            coefficients[-1][column] = score(coef, certified["coefficients"])
            if se[0] is not None:
                standard_errors[-1][column] = score(se, certified["standard_errors"])

    versions = {
        "gramian's kernels": ", ".join(_core.supported_isas()),
        "R": run_r("cat(format(getRversion()))"),
        **{name: version(name) for name in ("statsmodels", "scikit-learn", "NumPy")},
    }
    page = DOCS / "accuracy.md"
    write_table(page, "Coefficients", coefficients)
    write_table(page, "Standard errors", standard_errors)
    write_table(page, "Measuring it again", [versions])


if __name__ == "__main__":
    main()
