import sys

import numpy as np
import pytest

import gramian as gm

PEAK_ABOVE_INPUT = """
    import sys

    def megabytes(field):
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if field in line) * 1024 / 1e6

    gm.lm_fit([1, 2, 3], [1, 3, 2]).se  # Imports pandas.
    rng, dtype, rows = np.random.default_rng(0), sys.argv[1], 2_000_000
    cells, y = rng.random(rows * 20, dtype), rng.random(rows, dtype)
    cells[::100_003] = np.nan
    before = megabytes("VmRSS")
    for order, method, weights in [("C", "auto", None), ("F", "precise", y), ("C", "qr", None)]:
        X = cells.reshape((rows, 20), order=order)
        fit = gm.lm_fit(X, y, weights=weights, method=method, threads=2)
        fit.coef, fit.se
    print(megabytes("VmHWM") - before)
    np.ones(5_000_000)
    print(megabytes("VmHWM") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_fit_of_2m_by_20_peaks_under_30_mb_above_its_input(dtype, run_python):
    after_fits, after_a_temporary = map(float, run_python(PEAK_ABOVE_INPUT, dtype).split())
    assert after_fits < 30 < after_a_temporary


@pytest.mark.parametrize("columns", [10**6, 2**32 + 1])
def test_design_too_wide_for_memory_is_refused(columns, method):
    with pytest.raises(gm.DataError, match=rf"model of {columns} columns needs about \d+ GB"):
        gm.lm_fit(np.broadcast_to(1.0, (3, columns)), [1, 2, 4], method=method)
