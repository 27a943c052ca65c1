"""Tests and diagnostics of a fit."""

from gramian.inference.autocorrelation import breusch_godfrey, durbin_watson
from gramian.inference.collinearity import correlation, vif
from gramian.inference.deletion import dfbetas, influence, outliers
from gramian.inference.normality import jarque_bera, kurtosis, omnibus, shapiro_wilk, skewness
from gramian.inference.results import HypothesisTest
from gramian.inference.standardization import standardized

__all__ = [
    "HypothesisTest",
    "breusch_godfrey",
    "correlation",
    "dfbetas",
    "durbin_watson",
    "influence",
    "jarque_bera",
    "kurtosis",
    "omnibus",
    "outliers",
    "shapiro_wilk",
    "skewness",
    "standardized",
    "vif",
]
