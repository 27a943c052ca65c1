"""What the pages point to exists, and the charts show what the tables hold."""

import re
import runpy
from xml.etree import ElementTree

import pytest

import gramian as gm
from docs.pages import DOCS, PAGES


def test_links_work_in_the_repository():
    """The site's own build checks the anchors."""
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page} links to {target}"


def test_pages_name_all_the_public_names_and_no_others():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    named = set(re.findall(r"\bgm\.(\w+)", text))
    assert named <= set(gm.__all__)
    assert {name for name in gm.__all__ if name.islower()} <= named


def test_members_of_a_fit_that_the_pages_name_exist():
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for member in re.findall(r"`fit\.(?!(?:py|hpp|cpp)`)(\w+)", text):
            assert hasattr(gm.Fit, member), f"{page}: fit.{member}"


def labels_of(chart):
    return [label.text for label in ElementTree.parse(chart).iterfind(".//{*}text")]


@pytest.mark.parametrize("name", ["speed", "accuracy"])
def test_chart_has_the_numbers_of_its_table(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "tools")
    drawn = runpy.run_path(str(DOCS / "tools" / "charts.py"))["draw_chart"](name, tmp_path)
    assert labels_of(DOCS / "images" / drawn.name) == labels_of(drawn), "Run `make charts`."
