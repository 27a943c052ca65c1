"""DataFrames that print a title and notes."""

import pickle

import numpy as np
import pandas as pd
import pytest

from gramian.data.annotated import annotated

PLAIN = pd.DataFrame(
    {"df": [np.nan, 2, 1], "f": [np.nan, 1.23456, np.nan], "rss": [9.87654, 5.5, 4.25]},
    index=["a", "b", "c"],
)


@pytest.fixture
def frame():
    return annotated(PLAIN, title="Title", notes=["A note."], blanks=[("a", "df"), ("a", "f")])


def test_only_the_cells_that_are_empty_by_design_print_as_nothing(frame):
    assert [line.split() for line in repr(frame).splitlines()] == [
        ["Title"],
        ["df", "f", "rss"],
        ["a", "9.87654"],
        ["b", "2", "1.23456", "5.50000"],
        ["c", "1", "NaN", "4.25000"],
        ["A", "note."],
    ]
    assert frame._repr_html_().count("NaN") == 1
    pd.testing.assert_frame_equal(frame, PLAIN)
    assert frame.attrs == {"title": "Title", "notes": ["A note."]}


@pytest.mark.parametrize(
    "derive",
    [
        lambda frame: frame.round(2),
        lambda frame: frame.round({"rss": 0}).round(3),
        lambda frame: frame[["f"]],
        lambda frame: frame.loc[["c", "a"]],
        lambda frame: frame[frame.rss > 5],
        lambda frame: frame.iloc[:0],
        lambda frame: frame.sort_values("rss"),
        lambda frame: frame.assign(twice=2 * frame.rss),
        lambda frame: pickle.loads(pickle.dumps(frame)),
    ],
)
def test_the_same_values_keep_their_title_notes_and_blanks(frame, derive):
    title, *body, note = repr(derive(frame)).splitlines()
    assert (title, note, derive(frame).notes) == ("Title", "A note.", ["A note."])
    assert not any("NaN" in line for line in body if line.startswith("a"))


@pytest.mark.parametrize(
    "derive",
    [
        np.exp,
        lambda frame: frame.describe(),
        lambda frame: frame.T,
        lambda frame: frame.isna(),
        lambda frame: frame.corr(),
        lambda frame: frame.astype(str),
        lambda frame: pd.concat([frame, frame + 1]),
    ],
)
def test_other_values_print_as_any_frame_does(frame, derive):
    assert repr(derive(frame)) == repr(derive(PLAIN))
    assert derive(frame)._repr_html_() == derive(PLAIN)._repr_html_()
    assert getattr(derive(frame), "notes", []) == []


def test_a_named_index_does_not_displace_the_values():
    frame = annotated(PLAIN.rename_axis("model"), blanks=[("a", "df")])
    assert [line.split()[1] for line in repr(frame).splitlines()[-2:]] == ["2", "1"]


def test_a_long_frame_is_cut_as_pandas_cuts_it():
    plain = pd.DataFrame({"x": np.arange(1000) / 8})
    assert repr(annotated(plain, title="Title")) == f"Title\n{plain!r}"
    blanked = annotated(plain.shift(), blanks=[(0, "x")])
    assert len(repr(blanked).splitlines()) == len(repr(plain).splitlines())


def test_titles_and_notes_stay_text_in_html():
    source = annotated(PLAIN, title="<b>$a$", notes=["x & y"])._repr_html_()
    assert "&lt;b&gt;$a$" in source
    assert "x &amp; y" in source
    assert source.startswith('<div class="tex2jax_ignore mathjax_ignore">')
    with pd.option_context("display.notebook_repr_html", False):
        assert annotated(PLAIN)._repr_html_() is None
