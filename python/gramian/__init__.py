"""Fast, accurate least squares with R's regression workflow."""

# ruff: noqa: F403, F405

from gramian.data.split import train_test_split
from gramian.effects import fixed_effects
from gramian.errors import DataError, FormulaError, GramianWarning
from gramian.fit import Fit
from gramian.fits import Fits
from gramian.inference import *
from gramian.model.covariance import Cluster, NeweyWest
from gramian.panels import lm_by, lm_rolling
from gramian.plots import plot, plot_coefficients, plot_correlation
from gramian.regress import lm, lm_fit
from gramian.report.side_by_side import table
from gramian.selection import *
from gramian.validation import *

__version__ = "0.1.0"

__all__ = [
    "Cluster",
    "CrossValidation",
    "DataError",
    "Fit",
    "Fits",
    "FormulaError",
    "GramianWarning",
    "HypothesisTest",
    "NeweyWest",
    "Selection",
    "anova",
    "best_subsets",
    "box_cox",
    "breusch_godfrey",
    "breusch_pagan",
    "check",
    "compare_knn",
    "correlation",
    "cross_validate",
    "dfbetas",
    "durbin_watson",
    "fixed_effects",
    "influence",
    "jarque_bera",
    "kurtosis",
    "linear_hypothesis",
    "lm",
    "lm_by",
    "lm_fit",
    "lm_rolling",
    "omnibus",
    "outliers",
    "plot",
    "plot_coefficients",
    "plot_correlation",
    "prune_vif",
    "reset",
    "shapiro_wilk",
    "skewness",
    "standardized",
    "step",
    "submodel",
    "table",
    "train_test_split",
    "vif",
    "white",
]
