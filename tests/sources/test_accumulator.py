import pickle
import tracemalloc

import numpy as np
import pytest

import gramian as gm
from sources.stores import SALES, assert_same_fit, pieces, sales

FORMULA = "y ~ x * g + factor(k)"


def accumulated(batches, formula=FORMULA, **options):
    accumulator = gm.Accumulator(formula, **options)
    for batch in batches:
        accumulator.update(batch)
    return accumulator


def test_it_can_be_fitted_at_any_point():
    accumulator = gm.Accumulator(FORMULA, weights="w", freq_weights="copies")
    for batch in pieces(SALES, 200):
        fit = accumulator.update(batch).fit()
        seen = SALES[: accumulator.rows]
        assert_same_fit(fit, gm.lm(FORMULA, seen, weights="w", freq_weights="copies"))
    assert repr(accumulator) == f"<gramian.Accumulator: {FORMULA}; 600 rows>"
    with pytest.raises(gm.DataError, match="an Accumulator keeps none"):
        _ = fit.residuals


def test_shards_with_their_own_levels_merge_after_pickling():
    shards = [accumulated(pieces(part, 70)) for _, part in SALES.groupby("g", dropna=False)]
    total = gm.Accumulator(FORMULA)
    for shard in [gm.Accumulator(FORMULA), *shards[::-1]]:
        before = pickle.dumps(shard)
        total = pickle.loads(pickle.dumps(total.merge(shard)))
        assert pickle.dumps(shard) == before
    assert_same_fit(total.fit(), gm.lm(FORMULA, SALES))


def test_a_pickle_gives_the_same_bits_and_does_not_grow_with_the_rows():
    few, many = accumulated([SALES]), accumulated([SALES] * 30)
    assert pickle.loads(pickle.dumps(many)).fit().coef.equals(many.fit().coef)
    assert len(pickle.dumps(many)) < 1.1 * len(pickle.dumps(few))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (SALES.assign(g="new", y=SALES.y.mask(SALES.index == 3, np.inf)), "infinite in row 303"),
        (SALES.assign(g=SALES.z), "'g' is text or categorical in earlier rows"),
        (SALES.drop(columns="k"), "no column 'k'"),
        ([1, 2], "must be a pandas"),
    ],
)
def test_a_batch_that_fails_leaves_it_as_it_was(bad, message):
    first, second = pieces(SALES, 300)
    accumulator = accumulated([first])
    with pytest.raises(gm.DataError, match=message):
        accumulator.update(bad)
    assert accumulator.update(second).fit().coef.equals(accumulated([first, second]).fit().coef)


def test_a_first_batch_that_fails_does_not_settle_the_columns():
    accumulator = gm.Accumulator("y ~ .")
    with pytest.raises(gm.DataError, match="infinite"):
        accumulator.update(SALES[["y"]].assign(other=np.inf))
    frame = SALES[["y", "z"]]
    assert_same_fit(accumulator.update(frame).fit(), gm.lm("y ~ .", frame))


def test_what_it_refuses():
    with pytest.raises(gm.FormulaError):
        gm.Accumulator("y ~ (x")
    with pytest.raises(gm.DataError, match="no rows"):
        gm.Accumulator(FORMULA).fit()
    with pytest.raises(gm.FormulaError, match="first pass"):
        accumulated([SALES], "y ~ scale(x)")
    for other in (gm.Accumulator("y ~ x"), gm.Accumulator(FORMULA, weights="w")):
        with pytest.raises(ValueError, match="same formula and weights"):
            accumulated([SALES]).merge(other)
    with pytest.raises(gm.DataError, match="in place of"):
        accumulated([SALES[["y", "x"]]], "y ~ .").merge(accumulated([SALES[["y", "z"]]], "y ~ ."))


def test_memory_does_not_grow_with_the_rows_even_if_terms_learn():
    batch = sales(10_000)

    def peak(batches):
        tracemalloc.start()
        gm.lm("y ~ poly(x, 3) + scale(z) + g", [batch] * batches, vcov="HC1")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(30) < 1.2 * peak(3)


def test_each_batch_of_numbers_is_judged_by_its_own_values():
    first = {"y": [1.0, 3.0, 2.0], "x": [1.0, 2.0, 2.0]}
    second = {"y": [5.0, 4.0, 9.0], "x": [3.0, 3.0, 4.0]}
    whole = {name: first[name] + second[name] for name in first}
    for formula in ("y ~ log(x)", "y ~ factor(x)", "y ~ as.numeric(x > 2)"):
        total = pickle.loads(pickle.dumps(gm.Accumulator(formula).update(first).update(second)))
        assert total.fit().rss == pytest.approx(gm.lm(formula, whole).rss, rel=1e-10)
    total = gm.Accumulator("y ~ x").update(first)
    with pytest.raises(gm.DataError, match="in earlier rows"):
        total.update(second | {"x": ["a", "b", "a"]})
    with pytest.raises(gm.DataError, match="row 4"):
        total.update(second | {"x": [1.0, float("inf"), 2.0]})
