"""Everything that is asked of a fit, on a small problem and on a large one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats import diagnostic, stattools

import gramian as gm
from ours import after_our_fit
from peers import inference
from peers.inference import after_statsmodels_fit
from problems import Problem
from race import Contender, Prepared, Race, shape_name
from sweep import Draw

Work = Callable[[Any], object]


def robust(kind: str, **options: Any) -> Work:
    return lambda results: results.get_robustcov_results(kind, **options).bse


def dfbetas(results: Any) -> object:
    """Its own refits for each row."""
    residuals = np.asarray(results.resid)
    scaled = residuals / (1 - results.get_influence().hat_matrix_diag)
    sigma = np.sqrt((results.ssr - residuals * scaled) / (results.df_resid - 1))
    spread = np.sqrt(np.diag(results.normalized_cov_params))
    return results.model.pinv_wexog.T * (scaled / sigma)[:, None] / spread


def slopes_are_zero(results: Any) -> object:
    return results.f_test("x1 = 0, x2 = 0")


FEATURES: dict[str, tuple[Work, Work]] = {
    "residuals": (lambda fit: fit.residuals, lambda r: r.resid),
    "leverage": (lambda fit: fit.leverage, lambda r: r.get_influence().hat_matrix_diag),
    "influence": (gm.influence, inference.cooks_distance),
    "dfbetas": (gm.dfbetas, dfbetas),
    "outliers": (gm.outliers, lambda r: inference.outlier_p_value(r, r.get_influence())),
    "summary": (lambda fit: str(fit.summary()), lambda r: str(r.summary())),
    "statsmodels-style summary": (
        lambda fit: str(fit.summary("statsmodels")),
        lambda r: str(r.summary()),
    ),
    "confint": (lambda fit: fit.confint(), lambda r: r.conf_int()),
    "HC1": (lambda fit: fit.with_vcov("HC1").se, robust("HC1")),
    "HC3": (lambda fit: fit.with_vcov("HC3").se, robust("HC3")),
    "Newey-West": (lambda fit: fit.with_vcov(gm.NeweyWest(7)).se, robust("HAC", maxlags=7)),
    "hypothesis": (lambda fit: gm.linear_hypothesis(fit, "x1 = 0", "x2 = 0"), slopes_are_zero),
    "Breusch-Pagan": (
        gm.breusch_pagan,
        lambda r: diagnostic.het_breuschpagan(r.resid, r.model.exog),
    ),
    "Breusch-Godfrey": (
        partial(gm.breusch_godfrey, order=3),
        partial(diagnostic.acorr_breusch_godfrey, nlags=3),
    ),
    "RESET": (gm.reset, partial(diagnostic.linear_reset, power=3, use_f=True)),
    "Jarque-Bera": (gm.jarque_bera, lambda r: stattools.jarque_bera(r.resid)),
    "omnibus": (gm.omnibus, lambda r: stattools.omni_normtest(r.resid)),
    "Shapiro-Wilk": (gm.shapiro_wilk, lambda r: stats.shapiro(r.resid[:5000])),
    "VIF": (gm.vif, inference.variance_inflation),
    "correlation": (gm.correlation, lambda r: np.corrcoef(r.model.exog[:, 1:].T)),
    "check": (gm.check, inference.assumptions),
}


def race(name: str, shape: tuple[int, int], make: Any, ours: Any, peers: Any) -> Race:
    read = 8 * shape[0] * (shape[1] + 1)
    return Race(f"{name}, {shape_name(*shape)}", make, ours, peers, bytes_read=read)


def on_new_rows(ours: Any, theirs: Any) -> tuple[dict[str, Contender], dict[str, Contender]]:
    """Each takes the fitted model and the problem."""

    def our_call(problem: Problem) -> object:
        return partial(ours, gm.lm_fit(problem.X, problem.y), problem)

    def their_call(problem: Problem) -> object:
        return partial(theirs, sm.OLS(problem.y, problem.with_ones).fit(), problem)

    return {"C order": our_call}, {"statsmodels": their_call}


def clustered(*keys: str) -> tuple[dict[str, Contender], dict[str, Contender]]:
    def theirs(results: Any, problem: Problem) -> object:
        groups = np.column_stack([problem.extras[key] for key in keys]).squeeze()
        return results.get_robustcov_results("cluster", groups=groups).bse

    def ours(fit: gm.Fit, problem: Problem) -> object:
        return fit.with_vcov(gm.Cluster(*(problem.extras[key] for key in keys))).se

    return on_new_rows(ours, theirs)


def score_by_hand(results: Any, problem: Problem) -> object:
    errors = problem.y - results.predict(problem.with_ones)
    return np.sqrt(errors @ errors / len(errors)), np.abs(errors).mean(), problem.y.var()


def anova(kind: Any) -> tuple[dict[str, Contender], dict[str, Contender]]:
    def prepare(fit: Any, table: Any, problem: Problem) -> Prepared:
        formula = f"{problem.formula} + group"
        return Prepared(table, lambda: (fit(formula, problem.frame),))

    def their_fit(formula: str, frame: Any) -> object:
        return smf.ols(formula, frame).fit()

    return (
        {"pandas": partial(prepare, gm.lm, partial(gm.anova, type=kind))},
        {"statsmodels": partial(prepare, their_fit, partial(sm.stats.anova_lm, typ=kind))},
    )


PAIRS = {
    "predict": on_new_rows(
        lambda fit, problem: fit.predict(problem.X), lambda r, problem: r.predict(problem.with_ones)
    ),
    "prediction intervals": on_new_rows(
        lambda fit, problem: fit.predict(problem.X, interval="prediction"),
        lambda r, problem: r.get_prediction(problem.with_ones).conf_int(obs=True),
    ),
    "score": on_new_rows(lambda fit, problem: fit.score(problem.X, problem.y), score_by_hand),
    "clusters": clustered("firm"),
    "two-way clusters": clustered("firm", "year"),
    "ANOVA, type 1": anova(1),
    "ANOVA, type 2": anova(2),
}


def make_panel(shape: tuple[int, int], seed: int, firms: int) -> Problem:
    problem = Problem(*shape, seed).with_factor("group", 4)
    return problem.with_factor("firm", firms, "codes").with_factor("year", 11, "codes")


def races(draw: Draw) -> Iterator[Race]:
    for name, (ours, theirs) in FEATURES.items():
        for shape in draw.small_and_large():
            make = partial(Problem, *shape, draw.seed())
            label = "C order" if draw.order() == "C" else "Fortran order"
            contender = {label: after_our_fit(ours)[label]}
            yield race(name, shape, make, contender, after_statsmodels_fit(theirs))

    for shape in draw.small_and_large(most_columns=8, cells=1e6):
        white = after_statsmodels_fit(lambda r: diagnostic.het_white(r.resid, r.model.exog))
        yield race("White", shape, partial(Problem, *shape), after_our_fit(gm.white), white)

    for name, (our_calls, their_calls) in PAIRS.items():
        for shape in draw.small_and_large():
            make = partial(make_panel, shape, draw.seed(), draw.size(10, shape[0] // 3))
            yield race(name, shape, make, our_calls, their_calls)
