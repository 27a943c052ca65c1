"""Models on the values that format 1 told apart otherwise than later formats do.

Run with gramian 0.1, this writes fixtures/saved/v1_values, which is never written again.
"""

import json
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import gramian as gm

FOLDER = Path(__file__).parents[1] / "fixtures" / "saved" / "v1_values"

_ROW = np.arange(24)
_DAYS = pd.date_range("2011-01-01", periods=4, freq="QS")[_ROW % 4]
_RATES = pa.array(["0.10", "0.35", "0.70"] * 8)
TABLE = pa.table(
    {
        "y": np.sin(_ROW),
        "x": np.cos(_ROW * 2.0),
        "day": _DAYS,
        "moment": (_DAYS + pd.Timedelta("7h 1ms")).tz_localize("Asia/Tokyo"),
        "wait": pd.to_timedelta(_ROW % 3 * 5, "h"),
        "single": _RATES.cast(pa.float32()),
        "decimal": _RATES.cast(pa.decimal128(10, 2)),
        "long": pa.array([Decimal(10**17 * (1 + row % 3)) for row in range(24)]),
        "large": 1e17 * (1 + _ROW % 3),
        "town": ["Orl\u00e9ans", "Orle\u0301ans", "Be\u0301ziers"] * 8,
        "coded_day": pa.array(_DAYS).dictionary_encode(),
        "coded_decimal": _RATES.cast(pa.decimal128(10, 2)).dictionary_encode(),
        "coded_single": _RATES.cast(pa.float32()).dictionary_encode(),
    }
)
_KEYS = TABLE.column_names[2:]
FORMULAS = {
    "slopes": "y ~ day + wait + I(moment > 15100) + I(single > 0.1)",
    "levels": "y ~ " + " + ".join(f"factor({key})" for key in _KEYS),
    "effects": "y ~ x | " + "^".join(_KEYS),
    "text": 'y ~ town + I(town == "Be\u0301ziers"):x',
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    FOLDER.mkdir()
    fits = {name: gm.lm(formula, TABLE) for name, formula in FORMULAS.items()}
    fits["matrix"] = gm.lm_fit(TABLE.select(["day", "wait", "y"]), "y")
    for name, fit in fits.items():
        fit.save(FOLDER / f"{name}.model.json")
    expected = {name: fit.predict(TABLE).tolist() for name, fit in fits.items()}
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")
