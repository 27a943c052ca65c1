"""Tests and diagnostics of a fit."""

from gramian.inference.assumptions import check
from gramian.inference.autocorrelation import breusch_godfrey, durbin_watson
from gramian.inference.collinearity import correlation, vif
from gramian.inference.deletion import dfbetas, influence, outliers
from gramian.inference.heteroskedasticity import breusch_pagan, white
from gramian.inference.hypothesis import linear_hypothesis
from gramian.inference.linearity import reset
from gramian.inference.normality import jarque_bera, kurtosis, omnibus, shapiro_wilk, skewness
from gramian.inference.power_transform import box_cox
from gramian.inference.results import HypothesisTest
from gramian.inference.standardization import standardized
from gramian.inference.variance_tables import anova

__all__ = [
    "HypothesisTest",
    "anova",
    "box_cox",
    "breusch_godfrey",
    "breusch_pagan",
    "check",
    "correlation",
    "dfbetas",
    "durbin_watson",
    "influence",
    "jarque_bera",
    "kurtosis",
    "linear_hypothesis",
    "omnibus",
    "outliers",
    "reset",
    "shapiro_wilk",
    "skewness",
    "standardized",
    "vif",
    "white",
]
