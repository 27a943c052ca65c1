"""The manual's code works, and prints what the pages show.

With GRAMIAN_UPDATE_DOCS=1, the real output is written into the pages.
"""

import os
import re
import shutil
import subprocess

import pytest

from docs.pages import PAGES, ROOT, blocks_of, code_of

COMPILERS = {"c": ["cc", "-std=c99", "-xc"], "cpp": ["c++", "-std=c++20", "-xc++"]}


def name_of(value):
    return getattr(value, "name", value)


def write_outputs(page, outputs):
    text = page.read_text(encoding="utf-8")
    for block, printed in reversed(outputs):
        start, stop = block.output_span
        text = text[:start] + printed + text[stop:]
    page.write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(b.is_runnable for b in blocks_of(page))], ids=name_of
)
def test_page_runs_from_nothing_and_prints_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {}
    outputs = [(block, block.run(variables)) for block in blocks_of(page) if block.is_runnable]
    shown = [(block, printed) for block, printed in outputs if block.output is not None]
    if os.environ.get("GRAMIAN_UPDATE_DOCS") == "1":
        write_outputs(page, shown)
        return
    for block, printed in shown:
        assert printed == block.output, f"{page}:{block.line}"


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in COMPILERS if code_of(page, language)],
    ids=name_of,
)
def test_c_and_cpp_compile_against_the_headers(page, language):
    command = [*COMPILERS[language], "-fsyntax-only", "-Wall", "-Werror", "-Icpp/include", "-"]
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]}")
    code = code_of(page, language)
    done = subprocess.run(command, input=code, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_no_block_escapes_by_its_label_or_its_indentation():
    checked = {"python", "sh", "r", *COMPILERS}
    not_code = {"", "text", "json", "toml", "cmake"}
    for page in PAGES:
        assert {block.language for block in blocks_of(page)} <= checked | not_code, page
        assert not re.search(r"^ +```", page.read_text(encoding="utf-8"), re.MULTILINE), page


def test_make_targets_exist():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for page in PAGES:
        named = re.findall(r"`make ([\w-]+)", page.read_text(encoding="utf-8"))
        named += re.findall(r"^make ([\w-]+)", code_of(page, "sh"), re.MULTILINE)
        assert set(named) <= set(targets), page
