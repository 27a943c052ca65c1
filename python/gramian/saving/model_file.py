"""The file around a saved model: its format's name and version, and its digest."""

import hashlib
import json
import os
from typing import Any

from gramian.errors import DataError
from gramian.model.results import Results
from gramian.saving.atomic import written_whole
from gramian.saving.codecs import SchemaError, read_member
from gramian.saving.model_schema import MODEL, SavedModel

FORMAT = "gramian-model"
VERSION = 2

# Enough to see the format's name, even if another program has sorted the members.
_HEAD_BYTES = 256


def model_bytes(fit: Results) -> bytes:
    model = MODEL.write(SavedModel.of(fit))
    document = {"format": FORMAT, "version": VERSION, "sha256": digest_of(model), "model": model}
    return json.dumps(document, allow_nan=False).encode() + b"\n"


def write_model(fit: Results, path: str | os.PathLike[str]) -> None:
    content = model_bytes(fit)
    with written_whole(path) as file:
        file.write(content)


def read_model(path: str | os.PathLike[str]) -> Results:
    name = os.fspath(path)
    document = _document(name)
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise DataError(f"{name} is damaged: its format's version is {version!r:.40}.")
    if version > VERSION:
        raise DataError(
            f"{name} was saved by a newer gramian, in version {version} of the format, and this "
            f"one reads up to version {VERSION}. Upgrade with: pip install --upgrade gramian"
        )
    try:
        if digest_of(document.get("model")) != document.get("sha256"):
            raise SchemaError("it has been changed since it was saved, as its digest shows")
        saved: SavedModel = read_member(MODEL, document.get("model"), "model")
        return saved.restore()
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        place = f" at {'.'.join(error.place)}" if isinstance(error, SchemaError) else ""
        problem = str(error).partition("\n")[0].removeprefix("the stored model is damaged: ")
        raise DataError(f"{name} is damaged{place.removesuffix(' at ')}: {problem}.") from None


def digest_of(model: Any) -> str:
    """Of the values, so that a change of indentation or of line endings does no harm."""
    text = json.dumps(model, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def _document(path: str) -> dict[str, Any]:
    foreign = DataError(f"{path} is not a model saved by gramian.")
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
        # A large data file may be given by mistake.
        if b"{" not in head:
            raise foreign if head else DataError(f"{path} is empty, and so not a saved model.")
        content = head + file.read()
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        if FORMAT.encode() not in head:
            raise foreign from None
        raise DataError(f"{path} is damaged: it is cut short, or is not valid JSON.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise foreign
    return document
