"""The kinds of array that pass between the layers."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Mask = Flags | None
"""None where no array is needed, since no row is left out."""
type Codes = NDArray[np.integer]
"""Each row's place among a factor's levels; negative where it is missing."""
type GroupCodes = NDArray[np.int32]
"""Codes as the core takes those of clusters, folds and groups."""
