"""The data frame of `best_subsets`. This module imports pandas, so it is imported on first use."""

import pandas as pd

from gramian.layout.document import Document
from gramian.selection.grids import grid_of


class SubsetTable(pd.DataFrame):
    """Shows every term, where pandas would cut the lists short. What is made from it is plain."""

    def __repr__(self) -> str:
        return grid_of(self).text()

    def _repr_html_(self) -> str:
        return Document([[grid_of(self)]])._repr_html_()
