import json
import os
import pickle

import numpy as np
import pandas as pd
import pytest

import gramian as gm
from saving.specimens import derived_numbers, make_fits, make_table, stored_numbers

TABLE = make_table()
FITS = make_fits(TABLE)


def every_bit(fit):
    numbers = stored_numbers(fit) | derived_numbers(fit, TABLE)
    return {name: values.tobytes() for name, values in numbers.items()}


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_is_the_same_to_the_bit(name, tmp_path):
    fit = FITS[name]
    fit.save(tmp_path / "first.json")
    loaded = gm.load(tmp_path / "first.json")
    assert every_bit(loaded) == every_bit(fit)
    assert str(loaded.summary()) == str(fit.summary())
    assert (loaded.notes, repr(loaded.solver)) == (fit.notes, repr(fit.solver))
    pickle.loads(pickle.dumps(loaded)).save(tmp_path / "second.json")
    assert (tmp_path / "second.json").read_bytes() == (tmp_path / "first.json").read_bytes()
    json.loads((tmp_path / "first.json").read_bytes(), parse_constant=pytest.fail)


def test_a_new_process_summarises_and_predicts(tmp_path, run_python):
    FITS["weighted"].save(tmp_path / "model.json")
    script = """
        import sys
        fit = gm.load(sys.argv[1])
        print(fit.summary(), fit.predict({"x": [2.5], "g": ["b"]}).tolist())
    """
    expected = FITS["weighted"].predict({"x": [2.5], "g": ["b"]}).tolist()
    assert run_python(script, tmp_path / "model.json") == f"{FITS['weighted'].summary()} {expected}"


def test_a_loaded_fit_keeps_its_fixed_effects_and_its_anova(tmp_path):
    FITS["effects"].save(tmp_path / "effects.json")
    loaded, expected = map(gm.fixed_effects, (gm.load(tmp_path / "effects.json"), FITS["effects"]))
    for name in expected:
        pd.testing.assert_series_equal(loaded[name], expected[name], check_exact=True)
    FITS["weighted"].save(tmp_path / "weighted.json")
    assert gm.anova(gm.load(tmp_path / "weighted.json"), type=2).equals(
        gm.anova(FITS["weighted"], type=2)
    )


def test_the_file_holds_no_rows(tmp_path):
    X = np.random.default_rng(0).normal(size=(50_000, 3))
    gm.lm_fit(X[:, 1:], X[:, 0]).save(tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 4000
    with pytest.raises(gm.DataError, match="needs the fitted rows"):
        _ = gm.load(tmp_path / "model.json").residuals


def test_a_failed_save_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        FITS["matrix"].save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_saving_again_keeps_a_link_and_the_permissions(tmp_path):
    path, link = tmp_path / "model.json", tmp_path / "latest.json"
    path.touch(0o600)
    link.symlink_to(path)
    FITS["matrix"].save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert gm.load(path).nobs == FITS["matrix"].nobs


def test_a_missing_folder_is_named_as_it_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/model\.json"):
        FITS["matrix"].save(tmp_path / "absent" / "model.json")
