"""However the rows are cut, the model is the one that they give in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gramian as gm
from sources.stores import SALES, as_arrow, assert_close, assert_same_fit, pieces, sales

ONE_PASS = [
    "y ~ x + z + g",
    "y ~ x * g + factor(k) + flag",
    "y ~ 0 + g:flag + x:factor(k)",
    "log(y) ~ . - firm",
    "y ~ C(g, sum) * z + offset(x)",
    'y ~ relevel(g, ref = "east") + relevel(factor(k), "10")',
    'y ~ C(g, Treatment("west")) + factor(floor(z / 4))',
    'y ~ ifelse(z > 2, g, "low") + I(g == "west") + is.na(x)',
    'y ~ factor(g, levels = c("west", "east", "north")) + factor(flag)',
    "y ~ poly(x, 3, raw = TRUE) + cut(z, c(-9, 1, 3, 99))",
    "y ~ bs(z, knots = 2, Boundary.knots = c(-9, 12))",
]
LEARNING = [
    "scale(y) ~ scale(x) * g + scale(z, center = FALSE)",
    "y ~ poly(x, 5) + poly(z + 1e9, 3) + poly(k, 3)",
    "y ~ bs(x, df = 6) + ns(z, df = 3)",
    "y ~ I(x - mean(x)) + I(z / sd(z) - median(x)) + I((w - min(w)) / max(w))",
    "y ~ cut(z, 4) + cut(x, quantile(x), include.lowest = TRUE)",
    "y ~ poly(scale(log(x)), 2) + factor(z > mean(z))",
    'y ~ factor(g, labels = c("a", "b", "a", "c")) + relevel(factor(k), ref = 2)',
]


@pytest.mark.parametrize("formula", ONE_PASS)
@pytest.mark.parametrize("size", [37, 590])
def test_a_stream_gives_the_fit_in_memory(formula, size):
    fit, expected = gm.lm(formula, iter(pieces(SALES, size))), gm.lm(formula, SALES)
    assert_same_fit(fit, expected)
    assert_close(fit.predict(SALES), expected.predict(SALES))


@pytest.mark.parametrize("formula", LEARNING)
@pytest.mark.parametrize("size", [53, 599])
def test_terms_learn_from_all_the_rows(formula, size):
    fit, expected = gm.lm(formula, pieces(SALES, size)), gm.lm(formula, SALES)
    assert_same_fit(fit, expected)
    assert_close(fit.residuals, expected.residuals)


@pytest.mark.parametrize("formula", LEARNING)
def test_a_stream_says_at_once_that_a_term_needs_a_first_pass(formula):
    stream = iter(pieces(SALES, 100))
    with pytest.raises(gm.FormulaError, match="takes a first pass"):
        gm.lm(formula, stream)
    assert len(list(stream)) == 5


@pytest.mark.parametrize("formula", ["y ~ x * g + factor(k)", "y ~ poly(z, 2) + scale(x) + g"])
def test_single_rows_in_any_order_and_empty_batches(formula):
    frame = SALES[-60:]
    batches = [frame[:0], *pieces(frame, 1)[::-1], frame[:0]]
    assert_same_fit(gm.lm(formula, batches), gm.lm(formula, frame))


class Counted(list):
    passes = 0

    def __iter__(self):
        self.passes += 1
        return super().__iter__()


def passes_of(formula, frame, size):
    batches = Counted(pieces(frame, size))
    source = type("Tables", (), {"__iter__": lambda _: iter(batches)})()
    return gm.lm(formula, source), batches.passes


def test_terms_share_their_first_pass():
    assert passes_of("y ~ x + g", SALES, 100)[1] == 1
    assert passes_of("y ~ scale(x) + poly(z, 3) + I(w - median(w))", SALES, 100)[1] == 2


def test_large_batches_take_float64_and_are_read_again_only_if_it_falls_short():
    frame = sales(9000)
    frame["twin"] = frame.z + 1e-5 * frame.w
    for formula, method, passes in (("y ~ x + g", "cholesky", 1), ("y ~ z + twin", "precise", 2)):
        fit, count = passes_of(formula, frame, 3000)
        assert (fit.solver.method, count) == (method, passes)
        assert_same_fit(fit, gm.lm(formula, frame))
    with pytest.raises(gm.DataError, match="'cholesky' method"):
        gm.lm("y ~ z + twin", pieces(frame, 3000), method="cholesky")


def test_a_stream_keeps_ten_digits_of_a_problem_that_float64_cannot_solve():
    """The residuals are a fourth difference, which is orthogonal to every cubic."""
    t = np.arange(10_000.0) + 10_000
    y = 3 - 2 * t + 5 * t**2 + 7 * t**3 + np.tile([1, -4, 6, -4, 1], 2000)
    fit = gm.lm("y ~ t + I(t^2) + I(t^3)", iter(pieces(pd.DataFrame({"t": t, "y": y}), 2500)))
    size = np.maximum([3, 2, 5, 7], 100 * fit.se)
    assert (np.abs(fit.coef - [3, -2, 5, 7]) < 1e-10 * size).all()
    # The last bit of y is a part in 500 of a residual, so the input allows no 10 digits here.
    assert fit.rss == pytest.approx(70 * 2000, rel=1e-6)


@pytest.mark.parametrize("method", ["cholesky", "qr", "precise"])
def test_weights_under_each_method(method):
    options = {"weights": "w", "freq_weights": "copies", "method": method}
    fit = gm.lm("y ~ . - firm", iter(pieces(SALES, 70)), **options)
    assert fit.solver.method == method
    assert_same_fit(fit, gm.lm("y ~ . - firm", SALES, **options))


def test_types_may_widen():
    frame = SALES.assign(z=SALES.z.where(SALES.index >= 200, SALES.z.round()))
    first, second, third = map(as_arrow, pieces(frame, 200))

    def cast(table, **types):
        return pa.table({n: table[n].cast(types.get(n, table[n].type)) for n in table.schema.names})

    batches = [
        cast(first, z=pa.int8(), k=pa.uint8()),
        cast(second, k=pa.float32(), g=pa.dictionary(pa.int8(), pa.large_string())),
        pl.from_arrow(third),
    ]
    formula = "y ~ z + factor(k) + g"
    fit, expected = gm.lm(formula, batches), gm.lm(formula, frame)
    assert_same_fit(fit, expected)
    assert_close(fit.residuals, expected.residuals)


@pytest.mark.parametrize("blank", [pa.null(), pa.float64(), pa.string(), pa.bool_()])
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x * g + flag",
        'y ~ relevel(g, "west") + scale(x)',
        'y ~ z + I(g %in% c("east", "west")) + ifelse(is.na(x), 0, x)',
        'y ~ ifelse(is.na(g), "unknown", g)',
    ],
)
def test_a_column_may_be_blank_in_a_batch_whatever_its_type(formula, blank):
    batches = [as_arrow(part[["y", "z", "x", "g", "flag"]]) for part in pieces(SALES, 100)]
    schema = batches[0].schema
    for number, names in ((0, ["x", "g"]), (1, ["g", "flag"]), (3, ["x"])):
        for name in names:
            place = schema.get_field_index(name)
            batches[number] = batches[number].set_column(place, name, pa.nulls(100, blank))
    whole = pa.Table.from_pylist([row for b in batches for row in b.to_pylist()], schema)
    fit, expected = gm.lm(formula, batches), gm.lm(formula, whole)
    assert_same_fit(fit, expected)
    assert_close(fit.fitted, expected.fitted)


def test_a_column_that_changes_kind_is_refused():
    first, second = pieces(SALES, 300)
    with pytest.raises(gm.DataError, match="'x' is numeric in earlier rows, and text"):
        gm.lm("y ~ x", [first, second.assign(x=second.g)])


def test_declared_orders_are_kept_and_joined():
    order = ["west", "north", "south", "east"]
    whole = SALES.assign(g=pd.Categorical(SALES.g, order))
    parts = [part.assign(g=part.g.cat.remove_unused_categories()) for part in pieces(whole, 290)]
    for batches in ([parts[0], whole[290:]], [whole[290:], parts[0]]):
        assert_same_fit(gm.lm("y ~ g", batches), gm.lm("y ~ g", whole))
    # The last part has only "east". Nothing then says where that goes, so it sorts first.
    assert list(gm.lm("y ~ g", parts).coef.index) == ["(Intercept)", "gwest", "gnorth", "gsouth"]


@pytest.mark.parametrize(
    "levels", [lambda g: sorted(g.dropna().unique()), lambda g: g.dropna().unique()]
)
def test_categories_that_each_batch_made_up_are_sorted(levels):
    parts = [part.assign(g=pd.Categorical(part.g, levels(part.g))) for part in pieces(SALES, 40)]
    assert_same_fit(gm.lm("y ~ g", parts), gm.lm("y ~ g", SALES))


def test_many_declared_levels_without_rows_take_no_room():
    frame = SALES.assign(
        g=pd.Categorical(SALES.g, [*map(str, range(20_000)), *SALES.g.dropna().unique()])
    )
    assert_same_fit(gm.lm("y ~ g", pieces(frame, 300)), gm.lm("y ~ g", frame))


def test_text_is_judged_numeric_by_all_its_rows():
    codes = SALES.assign(g=np.where(SALES.index < 100, SALES.k.astype(str), SALES.g))
    assert_same_fit(gm.lm("y ~ g", pieces(codes, 100)), gm.lm("y ~ g", codes))
    numbers = SALES.assign(g=np.where(SALES.index < 500, SALES.k.astype(str), "none"))
    with pytest.raises(gm.DataError, match=r"mostly numbers.*'none'"):
        gm.lm("y ~ g", pieces(numbers, 100))


def test_each_warning_is_given_once_even_if_no_one_batch_shows_its_cause():
    frame = SALES.assign(g=SALES.g.replace("east", "West"))
    formula = "y ~ g + cut(z, c(0, 2, 9))"
    with pytest.warns(gm.GramianWarning) as expected:
        gm.lm(formula, frame)
    with pytest.warns(gm.GramianWarning) as caught:
        gm.lm(formula, pieces(frame, 20))
    assert sorted(str(w.message) for w in caught) == sorted({str(w.message) for w in expected})
    assert len(caught) == 2


@pytest.mark.parametrize(
    ("formula", "cell", "options", "message"),
    [
        ("y ~ z", ("z", np.inf), {}, "'z' is infinite in row 432"),
        ("y ~ log(w)", ("w", -1.0), {}, "row 432, where w is -1"),
        ("y ~ scale(log(w))", ("w", 0.0), {}, "row 432, where w is 0"),
        ("y ~ z", ("z", np.nan), {"missing": "raise"}, "'z' is missing in row 432"),
        ("y ~ z", ("w", -1.0), {"weights": "w"}, "'w' is negative in row 432"),
    ],
)
def test_errors_count_rows_from_the_start(formula, cell, options, message):
    frame = SALES.copy()
    frame.loc[432, cell[0]] = cell[1]
    with pytest.raises(gm.DataError, match=message):
        gm.lm(formula, pieces(frame, 100), **options)


@pytest.mark.parametrize(
    "formula",
    [
        'y ~ relevel(g, "nowhere")',
        "y ~ poly(k, 4)",
        "y ~ poly(k / 10 + 0.7, 4)",
        "y ~ scale(0 * z + 0.1)",
        "y ~ scale(blank)",
        "y ~ blank",
        "y ~ factor(z > 99)",
        "y ~ frim",
        "y ~ log(g)",
    ],
)
def test_mistakes_get_the_message_that_they_get_in_memory(formula):
    frame = SALES.assign(blank=np.nan)
    with pytest.raises((gm.DataError, gm.FormulaError)) as expected:
        gm.lm(formula, frame)
    with pytest.raises(expected.type) as raised:
        gm.lm(formula, pieces(frame, 110))
    assert str(raised.value) == str(expected.value)
