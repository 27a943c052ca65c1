import numpy as np
import pytest

import gramian as gm
from model.r_fits import CASES

PLAIN = CASES["plain"]


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("method", "svd", "method must be one of 'auto', 'cholesky', 'qr'.*not 'svd'"),
        ("method", None, "method must be one of"),
        ("missing", "omit", "missing must be one of 'drop', 'raise', not 'omit'"),
        ("vcov", "HC9", "vcov must be"),
        *(
            ("threads", bad, "threads must be a whole number, 1 or more")
            for bad in (0, -1, 1.5, "2")
        ),
    ],
)
def test_bad_option_is_refused_with_the_choices(option, value, message):
    with pytest.raises(ValueError, match=message):
        PLAIN.fit(**{option: value})


def test_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="weight"):
        gm.lm_fit(PLAIN.X, PLAIN.y, weight=PLAIN.y)


@pytest.mark.parametrize("threads", [np.int64(2), 10**30])
def test_any_positive_integer_is_a_thread_count(threads):
    assert PLAIN.fit(threads=threads).solver.threads == 1


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, np.nan])
def test_level_must_be_a_probability(level):
    fit = PLAIN.fit()
    for call in (fit.confint, fit.tidy, lambda level: fit.predict(PLAIN.X, "confidence", level)):
        with pytest.raises(ValueError, match="level must be between 0 and 1"):
            call(level)


def test_unknown_interval_and_style_are_refused():
    with pytest.raises(ValueError, match="interval must be one of 'confidence', 'prediction'"):
        PLAIN.fit().predict(PLAIN.X, interval="tolerance")
    with pytest.raises(ValueError, match="style must be one of 'r'"):
        PLAIN.fit().summary(style="sas")
