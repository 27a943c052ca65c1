"""Fast, accurate least squares with R's regression workflow."""

from gramian.data.split import train_test_split
from gramian.errors import DataError, FormulaError, GramianWarning
from gramian.fit import Fit
from gramian.fits import Fits
from gramian.inference import *  # noqa: F403
from gramian.model.covariance import Cluster, NeweyWest
from gramian.regress import lm, lm_fit
from gramian.selection import *  # noqa: F403
from gramian.validation import *  # noqa: F403

__version__ = "0.1.0"

__all__ = [
    "Cluster",
    "DataError",
    "Fit",
    "Fits",
    "FormulaError",
    "GramianWarning",
    "NeweyWest",
    "lm",
    "lm_fit",
    "train_test_split",
]
