"""Fast, accurate least squares with R's regression workflow."""

from gramian.data.split import train_test_split
from gramian.errors import DataError, FormulaError, GramianWarning
from gramian.fit import Fit, lm, lm_fit

__version__ = "0.1.0"

__all__ = [
    "DataError",
    "Fit",
    "FormulaError",
    "GramianWarning",
    "lm",
    "lm_fit",
    "train_test_split",
]
