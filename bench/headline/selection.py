"""Cross-validation and selection against scikit-learn, NumPy and R."""

from collections.abc import Callable
from functools import partial

import gramian as gm
from ours import with_our_fit
from peers.r import r_step, r_subsets
from peers.validation import numpy_folds, numpy_leverages, scikit_learn_folds
from problems import Problem
from race import Contender, Race

FOLDS = 10


def of_a_fit(work: Callable[[gm.Fit], object]) -> dict[str, Contender]:
    """The call alone, and also with the fit that it takes."""
    alone = {"of a fit": lambda problem: partial(work, gm.lm_fit(problem.X, problem.y))}
    return alone | with_our_fit(work)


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
        "10 folds, 1M x 20, scikit-learn",
        FOLDS,
        {"scikit-learn": partial(scikit_learn_folds, FOLDS)},
        100,
    ),
    validation_race("10 folds, 1M x 20, NumPy", FOLDS, {"NumPy": partial(numpy_folds, FOLDS)}, 3),
    validation_race("Leave-one-out, 1M x 20", "loo", {"NumPy": numpy_leverages}, 3),
    Race(
        "Mixed stepwise, 50k x 40",
        partial(Problem, 50_000, 40),
        with_our_fit(gm.step),
        r_step(),
        1000,
    ),
    Race(
        "Best subsets, 10k x 30",
        partial(Problem, 10_000, 30),
        with_our_fit(gm.best_subsets),
        r_subsets(),
        2,
    ),
]
