"""A fit of given columns."""

from collections.abc import Sequence
from typing import Any

from gramian.arguments import flag
from gramian.fit import Fit
from gramian.model.array_specification import array_frame
from gramian.model.extras import Extras
from gramian.model.options import MethodName, MissingName, Options
from gramian.model.vcov.choice import VcovChoice, vcov_of
from gramian.regress.fitting import fit_of


def lm_fit(
    X: Any,
    y: Any,
    *,
    intercept: bool = True,
    names: Sequence[str] | None = None,
    weights: Any = None,
    freq_weights: Any = None,
    vcov: VcovChoice = "classical",
    missing: MissingName = "drop",
    method: MethodName = "auto",
    threads: int | None = None,
) -> Fit | Any:
    """Fit `y` on the columns of `X`, with no formula.

    Args:
        X: An array of any layout and real type, or a table of numbers. It is read in place. NaN,
            null and masked cells are missing. A column that is named as weights, as clusters or as
            `y` is not a predictor.
        y: One value for each row, or the name of a column of `X`; or a matrix or a table of several
            responses.
        intercept: Whether to add one. `X` needs no column of ones.
        names: For the columns of `X`; by default a table's own, or else `x1`, `x2`, ...
        weights: Precision weights, as for `lm`.
        freq_weights: How many times each row was observed, as for `lm`.
        vcov: The kind of standard errors, as for `lm`.
        missing: `"drop"` or `"raise"`, as for `lm`.
        method: The solver, as for `lm`.
        threads: The number of threads, as for `lm`.

    Returns:
        A `Fit`; or `Fits`, for several responses.

    Raises:
        DataError: The data cannot be used. The message names the column and the row, from 0.
    """
    options = Options.of(method, missing, threads)
    extras = Extras(weights, freq_weights, vcov_of(vcov))
    frame, covariance = array_frame(X, y, flag("intercept", intercept), names, extras)
    return fit_of(frame, options, covariance)
