"""The kinds of array that pass between the layers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Flags: TypeAlias = NDArray[np.bool_]
Mask: TypeAlias = Flags | None
"""None where no array is needed, since no row is left out."""
Codes: TypeAlias = NDArray[np.integer]
"""Each row's place among a factor's levels; negative where it is missing."""
GroupCodes: TypeAlias = NDArray[np.int32]
"""Codes as the core takes those of clusters, folds and groups."""
