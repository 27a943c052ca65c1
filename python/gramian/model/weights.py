"""The inputs that follow a model's own columns: what screens its rows, and its weights."""

from collections.abc import Sequence
from typing import NamedTuple

from gramian.model.inputs import Input, Role


class Weighting(NamedTuple):
    """The names of those inputs, which a fit keeps for its reports and for new rows."""

    precision: str | None = None
    """The name of the precision weights, if there are any."""

    frequency: str | None = None
    precision_is_column: bool = False
    screens: tuple[str, ...] = ()
    """Keys and a covariance's columns, which only drop the rows where they are missing."""

    def inputs(self) -> Sequence[Input]:
        inputs = [Input([name], Role.SCREEN) for name in self.screens]
        for name, role in ((self.precision, Role.WEIGHTS), (self.frequency, Role.FREQUENCIES)):
            if name is not None:
                inputs.append(Input([name], role))
        return inputs
