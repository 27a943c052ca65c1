import copy
import json
import pickle
import warnings
from contextlib import suppress

import pytest

import gramian as gm
from gramian.saving.model_file import digest_of
from saving.specimens import make_fits, make_table

TABLE = make_table()
FITS = make_fits(TABLE)


@pytest.fixture
def path(tmp_path):
    FITS["factors"].save(tmp_path / "model.json")
    return tmp_path / "model.json"


def write_signed(path, document):
    path.write_text(json.dumps(document | {"sha256": digest_of(document["model"])}))


@pytest.mark.parametrize(
    "content",
    [b"x,y\n1,2\n", b"{}", b"[{}]", b'{"format": "other"}', pickle.dumps({}), b"{" * 10**5],
    ids=range(6),
)
def test_a_foreign_file(path, content):
    path.write_bytes(content)
    with pytest.raises(gm.DataError, match="not a model saved by gramian"):
        gm.load(path)


@pytest.mark.parametrize(("kept", "words"), [(0, "empty"), (40, "cut short"), (-2, "cut short")])
def test_a_truncated_file(path, kept, words):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(gm.DataError, match=words):
        gm.load(path)


def test_a_newer_version_says_to_upgrade(path):
    path.write_text('{"format": "gramian-model", "version": 99, "anything": []}')
    with pytest.raises(gm.DataError, match=r"newer gramian, in version 99.*--upgrade"):
        gm.load(path)


def test_an_edited_number_is_noticed(path):
    document = json.loads(path.read_text())
    document["model"]["solution"]["factor"][3] *= 1 + 2**-52
    path.write_text(json.dumps(document))
    with pytest.raises(gm.DataError, match="changed since it was saved"):
        gm.load(path)


def test_a_reformatted_file_still_loads(path):
    text = json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True, ensure_ascii=False)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert gm.load(path).coef.equals(FITS["factors"].coef)


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ({"type": "os.system"}, "not a type that may stand here"),
        ({"type": "level", "label": "a"}, "not a type that may stand here"),
        ({"type": "function", "name": "eval", "of": None}, "not a known function"),
        ({"type": "chain", "operators": ["+"], "operands": []}, "do not agree"),
        ({"type": "column", "name": "y"}, r"missing or unknown: \['holds'\]"),
    ],
)
def test_only_known_and_sound_expressions_are_built(path, value, words):
    document = json.loads(path.read_text())
    document["model"]["design"]["variables"][0]["value"] = value
    write_signed(path, document)
    with pytest.raises(gm.DataError, match=f"damaged at model.design.variables.value.*{words}"):
        gm.load(path)


def places_in(value, place=()):
    yield place
    if isinstance(value, dict | list):
        is_flat = isinstance(value, list) and not any(isinstance(v, dict) for v in value)
        for key in value if isinstance(value, dict) else range(len(value))[: 1 if is_flat else 4]:
            yield from places_in(value[key], (*place, key))


@pytest.mark.parametrize("name", ["bases", "effects", "matrix_selected"])
def test_no_wrong_value_gives_anything_but_a_data_error(name, path):
    """Even under a digest that matches."""
    FITS[name].save(path)
    original = json.loads(path.read_text())
    refused = 0
    for *parents, last in list(places_in(original["model"], ("model",))):
        for wrong in (None, [], 10**6):
            holder = document = copy.copy(original)
            for key in parents:
                holder[key] = holder = copy.copy(holder[key])
            holder[last] = wrong
            write_signed(path, document)
            try:
                fit = gm.load(path)
            except gm.DataError:
                refused += 1
                continue
            with warnings.catch_warnings(action="ignore"), suppress(gm.DataError):
                fit.predict(TABLE)
    assert refused > 100
