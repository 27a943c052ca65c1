"""What follows a formula's fit, with a factor in the model and the rows in each library's table."""

import pickle
from collections.abc import Iterator
from functools import partial
from typing import Any

import statsmodels.formula.api as smf
from statsmodels.iolib.summary2 import summary_col

import gramian as gm
from peers import inference
from problems import LIBRARIES, Problem
from race import Prepared, Race, shape_name
from sweep import Draw
from sweep.features import FEATURES, Work

WITH_A_FACTOR = ["leverage", "influence", "dfbetas", "summary", "HC3", "Newey-West", "check"]


def pickled(fit: Any) -> object:
    return pickle.loads(pickle.dumps(fit))


def without_rows(results: Any) -> object:
    """Its parameters and their covariance must be asked for before the rows go."""
    results.cov_params()
    results.remove_data()
    return pickled(results)


ON_THE_FIT: dict[str, tuple[Work, Work]] = {name: FEATURES[name] for name in WITH_A_FACTOR} | {
    "tidy": (lambda fit: fit.tidy(), lambda r: (r.params, r.bse, r.pvalues, r.conf_int())),
    "augment": (lambda fit: fit.augment(), inference.cooks_distance),
    "table": (lambda fit: str(gm.table(fit, fit)), lambda r: str(summary_col([r, r]))),
    "pickle": (pickled, without_rows),
}

ON_NEW_ROWS = {
    "predict": (lambda fit, new: fit.predict(new), lambda r, new: r.predict(new)),
    "prediction intervals": (
        lambda fit, new: fit.predict(new, interval="prediction"),
        lambda r, new: r.get_prediction(new).conf_int(obs=True),
    ),
}


def make(shape: tuple[int, int], seed: int, levels: int) -> Problem:
    return Problem(*shape, seed).with_factor("group", levels)


def our_call(work: Any, library: str, takes_rows: bool, problem: Problem) -> Prepared:
    table = LIBRARIES[library](problem.frame)
    return Prepared(work, lambda: (gm.lm("y ~ .", table), *[table] * takes_rows))


def their_call(work: Any, takes_rows: bool, problem: Problem) -> Prepared:
    def fit() -> Any:
        return smf.ols(f"{problem.formula} + group", problem.frame).fit()

    return Prepared(work, lambda: (fit(), *[problem.frame] * takes_rows))


def races(draw: Draw) -> Iterator[Race]:
    for name, (ours, theirs) in (ON_THE_FIT | ON_NEW_ROWS).items():
        takes_rows = name in ON_NEW_ROWS
        for rows, levels in [(draw.size(200, 3000), draw.size(2, 12)), (0, draw.size(10, 400))]:
            shape = (rows or draw.size(1e6, 3e6) // levels + 20 * levels, draw.size(2, 10))
            library = draw.one_of(list(LIBRARIES))
            yield Race(
                f"{name}, {shape_name(*shape)} and {levels} levels",
                partial(make, shape, draw.seed(), levels),
                {library: partial(our_call, ours, library, takes_rows)},
                {"statsmodels": partial(their_call, theirs, takes_rows)},
            )
