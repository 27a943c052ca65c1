"""Short ways to ask what a formula's right side gives on the example table."""

import numpy as np
import pytest

from formula.frames import example
from gramian.errors import FormulaError
from gramian.formula.binding import bind


def variable(expression, **columns):
    (only,) = bind(f"y ~ {expression}", example(**columns)).predictors
    return only


def evaluated(numeric, frame):
    """A numeric variable on the whole of `frame`, as a matrix."""
    return np.column_stack(numeric.evaluate(frame, 0, frame.rows))


def values(expression, **columns):
    return evaluated(variable(expression, **columns), example(**columns)).squeeze()


def cells(factor, frame):
    """A factor's label in each row of `frame`, or None."""
    return [factor.levels[code] if code >= 0 else None for code in factor.codes(frame)]


def term_labels(formula, **columns):
    return [term.label for term in bind(formula, example(**columns)).terms]


def assert_refused(formula, marked, words, error=FormulaError):
    """`formula` raises a message that holds `words`, with its carets under the text `marked`."""
    with pytest.raises(error) as caught:
        bind(formula, example())
    message, line, carets = str(caught.value).split("\n")
    assert words in message
    assert line[carets.index("^") : len(carets)] == marked
