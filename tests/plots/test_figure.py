"""How a figure is shown, freed and lettered."""

import gc
import pickle
import sys
import weakref
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager, pyplot
from matplotlib.figure import Figure

import gramian as gm
from gramian.drawing import lettering
from plots.drawn import render, words

X, y = np.split(np.random.default_rng(0).normal(size=(30, 3)), [2], axis=1)
y = y.ravel()

PLOTS = [gm.plot, gm.plot_coefficients, gm.plot_correlation]
PLOTS += [gm.plot_effects, gm.plot_added_variables]
every_plot = pytest.mark.parametrize("draw", PLOTS)


@every_plot
def test_figure_holds_no_fit_and_nothing_holds_the_figure(draw):
    fit = gm.lm_fit(X, y)
    figure = draw(fit)
    render(figure)
    assert isinstance(figure, Figure)
    fit_alive, figure_alive = weakref.ref(fit._results), weakref.ref(figure)
    del fit
    gc.collect()
    assert fit_alive() is None
    del figure
    gc.collect()
    assert figure_alive() is None


def test_figure_keeps_nothing_as_long_as_the_data():
    x, y = np.random.default_rng(0).normal(size=(2, 300_000))
    assert len(pickle.dumps(gm.plot(gm.lm_fit(x, y)))) < x.nbytes


def test_notebook_gets_one_picture_and_pyplot_has_none_to_add():
    figure = gm.plot_coefficients(gm.lm_fit(X, y))
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert pyplot.get_fignums() == []


def test_show_lends_the_figure_to_pyplot_each_time(monkeypatch):
    pyplot.switch_backend("agg")
    shown = []
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gcf()))
    figure = gm.plot_coefficients(gm.lm_fit(X, y))
    figure.show()
    figure.show()
    assert shown == [figure, figure]
    assert pyplot.get_fignums() == []
    render(figure)


def test_matplotlib_is_imported_on_first_use_and_needs_no_display(run_python, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("MPLBACKEND", "tkagg")
    script = """
        import io, sys
        print(sorted({"matplotlib", "pandas", "scipy"} & set(sys.modules)))
        gm.plot(gm.lm_fit([1, 2, 3, 4], [1, 3, 2, 5])).savefig(io.BytesIO())
        print("matplotlib.pyplot" in sys.modules)
    """
    assert run_python(script).split() == ["[]", "False"]


@every_plot
def test_missing_matplotlib_gives_the_line_that_installs_it(draw, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("matplotlib")]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "gramian\[plot\]"'):
        draw(gm.lm_fit(X, y, names=["é", "ü"]))


@every_plot
def test_names_are_not_read_as_mathematics(draw):
    # As mathematics, each of these is an error when it is drawn.
    table = pd.DataFrame({"$y^^$": y, "$g__$": ["$a^^$", r"$\nope$"] * 15})
    fit = gm.lm("`$y^^$` ~ `$g__$`", table.set_axis([f"$^^{row}$" for row in range(30)]))
    figure = draw(fit)
    render(figure)
    assert "$g__$" in words(figure)


@every_plot
def test_long_names_stay_on_the_page(draw):
    figure = draw(gm.lm_fit(X, pd.Series(y, name="response " * 30), names=["long name " * 9, "b"]))
    figure.draw_without_rendering()
    assert figure.bbox_inches.count_contains(figure.get_tightbbox().corners()) == 4


ON_ONE_PANEL = {
    "coefficients": gm.plot_coefficients,
    "correlation": gm.plot_correlation,
    "fit": gm.plot_fit,
    "effects": lambda fit, ax: gm.plot_effects(fit, "x2", ax=ax),
    "added variables": lambda fit, ax: gm.plot_added_variables(fit, "x2", ax=ax),
    "folds": lambda fit, ax: gm.cross_validate(fit, 3).plot(ax=ax),
    "leave one out": lambda fit, ax: gm.cross_validate(fit, "loo").plot(ax=ax),
}


@pytest.mark.parametrize("name", ON_ONE_PANEL)
def test_one_panel_goes_on_the_callers_axes_and_leaves_the_rest_alone(name):
    figure, fit = Figure(), gm.lm_fit(X, y)
    other, own = figure.subfigures().subplots(1, 2)
    assert ON_ONE_PANEL[name](fit, ax=own) is figure
    assert own.has_data()
    assert not other.has_data()
    assert figure.texts == own.figure.texts == []
    with pytest.raises(TypeError, match="ax must be one matplotlib Axes, not Figure"):
        ON_ONE_PANEL[name](fit, ax=figure)


@pytest.mark.parametrize("draw", [gm.plot_effects, gm.plot_added_variables])
def test_several_panels_are_refused_one_axes(draw):
    with pytest.raises(ValueError, match="ax holds one panel, and there are 2"):
        draw(gm.lm_fit(X, y), ax=Figure().subplots())


def test_footnote_on_the_callers_axes_is_under_their_label_and_on_the_page():
    figure = Figure(layout="constrained")
    gm.plot_fit(gm.lm_fit(X, y), ax=(axes := figure.subplots()))
    figure.draw_without_rendering()
    (note,) = axes.texts
    assert note.get_text().startswith("Adjusted for x2")
    box = note.get_window_extent()
    assert 0 <= box.y0 < box.y1 <= axes.xaxis.label.get_window_extent().y0


def test_names_are_not_given_to_tex():
    with matplotlib.rc_context({"text.usetex": True}):
        figure = gm.plot_coefficients(gm.lm_fit(X, y, names=["a_b", "50%"]))
    assert [label.get_usetex() for label in figure.axes[0].get_yticklabels()] == [False, False]


def test_characters_that_the_font_lacks_come_from_another(monkeypatch):
    """matplotlib's default font has no circled letters, but one that it ships with has."""
    fonts = font_manager.fontManager.ttflist
    removed = replace(fonts[0], fname="removed.ttf", name="A", style="normal", weight=400)
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [removed, *fonts])
    lettering._fallbacks.cache_clear()
    figure = gm.plot_coefficients(
        gm.lm_fit(X, y, names=["\N{CIRCLED LATIN CAPITAL LETTER A}", "b"])
    )
    render(figure)  # A missing glyph would be a warning, and so an error.
    assert len(figure.axes[0].get_yticklabels()[0].get_fontfamily()) == 2
