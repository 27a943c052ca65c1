import io
import pickle

import pytest
from numpy.testing import assert_allclose

import gramian as gm
from selection.r_searches import TABLE

FIT = gm.lm("y ~ x + z + u", TABLE)


def test_it_prints_each_fold_and_the_means():
    assert repr(gm.cross_validate(FIT, folds="fold")).splitlines() == [
        "Cross-validation: 5 given folds",
        "y ~ x + z + u",
        "",
        "fold  n   rmse    mae      r2",
        "   0 12 1.8253 1.6565 0.68670",
        "   1 12 1.7592 1.3656 0.39932",
        "   2 12 0.8655 0.6508 0.69559",
        "   3 12 1.3816 1.1441 0.06867",
        "   4 12 1.2737 1.0810 0.71414",
        "",
        "Mean of 5 folds: RMSE 1.421, MAE 1.18, R-squared 0.5129",
    ]


def test_many_folds_print_as_their_means():
    lines = repr(gm.cross_validate(FIT, repeats=5)).splitlines()
    assert lines[0] == "Cross-validation: 10 shuffled folds, repeated 5 times"
    assert lines[3].startswith("Mean of 50 folds")


def test_html_escapes_names_and_labels():
    fit = gm.lm("y ~ `<b>`", TABLE.rename(columns={"x": "<b>"}))
    html = gm.cross_validate(fit, folds=TABLE["g"] + "<i>")._repr_html_()
    assert "&lt;b&gt;" in html
    assert "a&lt;i&gt;" in html
    assert "<b>" not in html


def test_it_pickles():
    cv = gm.cross_validate(FIT)
    assert repr(pickle.loads(pickle.dumps(cv))) == repr(cv)


def test_the_plot_has_each_folds_scores_and_their_mean():
    cv = gm.cross_validate(FIT, folds=TABLE["g"] + "$^$")
    figure = cv.plot()
    for axes, name in zip(figure.axes, ("rmse", "mae", "r2"), strict=True):
        points, mean = axes.lines
        assert_allclose(points.get_ydata(), cv.folds[name])
        assert mean.get_ydata()[0] == pytest.approx(getattr(cv, name))
    figure.savefig(io.BytesIO(), format="png", dpi=20)


def test_the_plot_of_leave_one_out_has_each_rows_error():
    cv = gm.cross_validate(FIT, "loo")
    assert_allclose(cv.plot().axes[0].lines[0].get_ydata(), TABLE["y"] - cv.predictions)
