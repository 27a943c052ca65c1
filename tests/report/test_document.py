"""The two faces of a report, through the summary."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest

import gramian as gm
from model.r_fits import CASES

PLAIN = CASES["plain"]


def test_html_has_the_words_of_the_text():
    summary = CASES["weighted, aliased"].fit().summary()
    page = ElementTree.fromstring(summary._repr_html_())
    assert " ".join(page.itertext()).split() == str(summary).split()
    assert len(page.findall(".//table")) == 2


def test_names_are_escaped_wherever_html_shows_them():
    names = ["<script>alert(1)</script>", "a & b", '"><img src=x>', "<b>copy"]
    with pytest.warns(gm.GramianWarning, match="aliased"):
        fit = gm.lm_fit(PLAIN.X[:, [0, 1, 2, 0]], pd.Series(PLAIN.y, name="<i>y"), names=names)
    page = ElementTree.fromstring(fit.summary()._repr_html_())
    assert {node.tag for node in page.iter()} == {
        "div",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert set(names) <= {cell.text for cell in page.iter("td")}


@pytest.mark.parametrize(
    ("name", "width"),
    [
        pytest.param("매출액", 6, id="Korean"),
        pytest.param("広告宣伝費の合計", 16, id="longest name"),
        pytest.param("\uff21\uff22", 4, id="full-width"),
        pytest.param("cafe\u0301", 4, id="combining accent"),
        pytest.param("\u1106\u1162\u110e\u116e\u11af", 4, id="decomposed Korean"),
        pytest.param("\u0e01\u0e34\u0e19", 2, id="Thai vowel above"),
    ],
)
def test_columns_line_up_in_a_terminal(name, width):
    def text(first):
        return str(gm.lm_fit(PLAIN.X, PLAIN.y, names=[first, "b", "c"]).summary())

    assert text(name).replace(name, "#" * width) == text("#" * width)


def test_numbers_end_under_their_headings():
    lines = str(PLAIN.fit().summary()).split("Coefficients:\n")[1].splitlines()
    ends = [[word.end() for word in re.finditer(r"\S+", line)] for line in lines[:5]]
    headings = [ends[0][word] for word in (0, 2, 4, 5)]
    assert [row[1:5] for row in ends[1:]] == [headings] * 4


def test_control_characters_in_names_do_not_reach_the_terminal():
    text = str(gm.lm_fit(PLAIN.X, PLAIN.y, names=["a\nb", "c\td", "\x1b[31m"]).summary())
    assert len(text.splitlines()) == len(str(PLAIN.fit().summary()).splitlines())
    assert text.replace("\n", "").isprintable()
