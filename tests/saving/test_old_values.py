import json

import pytest
from numpy.testing import assert_allclose

import gramian as gm
from saving.old_values import FOLDER, TABLE

EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_of_format_1_tells_values_apart_as_it_did(name, tmp_path):
    fit = gm.load(FOLDER / f"{name}.model.json")
    assert_allclose(fit.predict(TABLE), EXPECTED[name], rtol=1e-10)
    fit.save(tmp_path / "again.json")
    assert_allclose(gm.load(tmp_path / "again.json").predict(TABLE), EXPECTED[name], rtol=1e-10)
