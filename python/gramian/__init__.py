"""Fast, accurate least squares with R's regression workflow."""

from gramian.data.split import train_test_split
from gramian.errors import DataError, FormulaError, GramianWarning
from gramian.fit import Fit, lm, lm_fit
from gramian.model.covariance import Cluster, NeweyWest

__version__ = "0.1.0"

__all__ = [
    "Cluster",
    "DataError",
    "Fit",
    "FormulaError",
    "GramianWarning",
    "NeweyWest",
    "lm",
    "lm_fit",
    "train_test_split",
]
