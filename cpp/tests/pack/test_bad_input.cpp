#include <climits>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;
using std::invalid_argument;

namespace {

const double one = 1;
const Column ones = Column::of(&one, 0);

Fit fit_line(Index rows, Column predictor) {
  return fit(Table(rows, {predictor, ones}), Design::of_columns(1));
}

/// The fault is repeated later on, where another thread may well come to it first.
Sample spoiled(mixed::Input input, double value) {
  Sample sample = mixed_sample(30'000);
  for (const Index row : {14'001, 14'004, 15'100, 29'999}) sample.columns[input][row] = value;
  return sample;
}

}  // namespace

TEST(null_columns_are_refused) {
  const double* null = nullptr;
  CHECK_THROWS(invalid_argument, "no data", fit_line(5, Column::of(null)));
  CHECK_THROWS(invalid_argument, "no data",
               fit(Table(5, matrix_columns(null, 2, 1, 5)), Design::of_columns(1)));
  CHECK_THROWS(invalid_argument, "one column for each", fit(Table(5, {}), Design::of_columns(1)));
}

TEST(zero_rows_cannot_be_fitted_but_can_be_predicted) {
  const Table none(0, {Column{}, Column{}});
  on_each_route([&](const Options& options) {
    CHECK_THROWS(DataError, "no rows", fit(none, Design::of_columns(1), options));
  });
  const Fit fitted = numeric_sample(10, 1).fit();
  CHECK(predict(fitted, none, {}) == 0);
  CHECK(score(fitted, none).rows == 0);
  copy_column(none, 0, {});
  shuffled_folds({}, 3, 1);
}

TEST(sizes_that_overflow_are_refused) {
  for (const Index rows : {Index{-1}, INT64_MIN, (Index{1} << 53) + 1, INT64_MAX}) {
    CHECK_THROWS(invalid_argument, "2^53", fit_line(rows, ones));
    CHECK_THROWS(invalid_argument, "2^53", Table({{Chunk{ones, rows}}}));
    CHECK_THROWS(invalid_argument, "2^53", Table({{Chunk{ones, 1}}}, rows));
    CHECK_THROWS(invalid_argument, "2^53", copy_column(Table(rows, {ones}), 0, {}));
  }
  for (const Index stride : {INT64_MIN, -(Index{1} << 60), Index{1} << 60, INT64_MAX}) {
    for (const Index rows : {1, 100'000}) {
      const Values wild{&one, Type::float64, stride};
      CHECK_THROWS(invalid_argument, "beyond any memory", fit_line(rows, {wild}));
      CHECK_THROWS(invalid_argument, "beyond any memory", fit_line(rows, {ones.values, wild}));
    }
    CHECK_THROWS(invalid_argument, "", matrix_columns(&one, 3, 1, stride));
  }
  CHECK_THROWS(invalid_argument, "overflows", Column::of(&one, Index{1} << 61));
  CHECK_THROWS(invalid_argument, "first bit", fit_line(5, {{&one, Type::bit, 0, -1}}));
  CHECK_THROWS(invalid_argument, "first bit", fit_line(5, {{&one, Type::bit, 0, INT64_MAX}}));
  CHECK_THROWS(invalid_argument, "columns", matrix_columns(&one, INT64_MAX, 0, 0));
}

TEST(widths_that_memory_cannot_hold_are_refused_at_once) {
  CHECK_THROWS(invalid_argument, "negative", Design::of_columns(-1));
  CHECK_THROWS(DataError, "GB", Design::of_columns(INT_MAX));
  CHECK_THROWS(DataError, "GB", check_width(INT64_MAX));

  Sample sample = mixed_sample(10);
  sample.design.inputs[mixed::g].levels = INT_MAX;
  CHECK_THROWS(DataError, "2147483647 levels", sample.fit());
  sample.design.terms = {{std::vector(40, Part{{mixed::g}})}};
  CHECK_THROWS(DataError, "a term may have", sample.fit());
  sample.design.inputs[mixed::g].levels = max_term_columns;
  sample.design.terms = std::vector(1000, Term{{Part{{mixed::g}}}});
  CHECK_THROWS(DataError, "GB", sample.fit());
}

TEST(malformed_designs_are_refused) {
  const auto fit_with = [](const std::function<void(Design&)>& change) {
    Sample sample = mixed_sample(50);
    change(sample.design);
    return sample.fit();
  };
  CHECK_THROWS(invalid_argument, "no such", fit_with([](Design& d) { d.weights = 6; }));
  CHECK_THROWS(invalid_argument, "no such", fit_with([](Design& d) { d.offsets = {-1}; }));
  CHECK_THROWS(invalid_argument, "response", fit_with([](Design& d) { d.responses = {}; }));
  CHECK_THROWS(invalid_argument, "a factor", fit_with([](Design& d) { d.responses = {mixed::g}; }));
  CHECK_THROWS(invalid_argument, "no parts", fit_with([](Design& d) { d.terms[0].parts = {}; }));
  CHECK_THROWS(invalid_argument, "no inputs",
               fit_with([](Design& d) { d.terms[0].parts[0].inputs.clear(); }));
  CHECK_THROWS(invalid_argument, "one level",
               fit_with([](Design& d) { d.inputs[mixed::g].levels = 0; }));
}

TEST(the_first_bad_factor_code_is_named) {
  for (const double code : {4.0, 1.5, 0x1p31, 0x1p32, 1e300, infinity}) {
    const Context context("code", code);
    const Sample sample = spoiled(mixed::g, code);
    on_each_route([&](const Options& options) {
      CHECK_THROWS(DataError, "'g' has a code that is none of its 4 levels in row 14001",
                   sample.fit(options));
    });
    CHECK_THROWS(DataError, "row 14001", predict(mixed_sample(99).fit(), sample.table(), {}));
  }
}

TEST(any_negative_code_is_missing) {
  Sample sample = mixed_sample(100);
  Index row = 0;
  for (const double code : {-1.0, -0x1p31, -1e300, -infinity, missing}) {
    sample.columns[mixed::g][row++] = code;
  }
  const Reference expected(sample);
  on_each_route([&](const Options& options) { check_fit(sample.fit(options), expected); });
}

TEST(the_first_infinity_or_bad_weight_is_named) {
  const Sample infinite = spoiled(mixed::x, -infinity), negative = spoiled(mixed::weights, -1);
  const Sample heavy = spoiled(mixed::weights, infinity);
  on_each_route([&](const Options& options) {
    CHECK_THROWS(InfiniteValueError, "'x' is infinite in row 14001", infinite.fit(options));
    CHECK_THROWS(InfiniteValueError, "'w' is infinite in row 14001", heavy.fit(options));
    CHECK_THROWS(DataError, "'w' is negative in row 14001", negative.fit(options));
  });
  Sample fractional = mixed_sample(50);
  std::swap(fractional.design.weights, fractional.design.frequencies);
  CHECK_THROWS(DataError, "not a whole number in row 0", fractional.fit());
}

TEST(an_infinity_in_a_dropped_row_does_no_harm) {
  Sample sample = mixed_sample(100);
  const Reference expected(sample);
  sample.columns[mixed::x][5] = sample.columns[mixed::y][11] = infinity;
  on_each_route([&](const Options& options) { check_fit(sample.fit(options), expected); });
}

TEST(missing_values_are_counted_or_refused) {
  Sample sample = mixed_sample(60);
  const RowCounts rows = sample.fit().rows();
  CHECK(rows.read == 60 && rows.incomplete == 3 && rows.zero_weight == 2);
  CHECK(rows.missing_by_input == std::vector<Index>{0, 2, 1, 0, 0, 0});
  CHECK_THROWS(DataError, "'z' is missing in row 5", sample.fit({.missing = Missing::raise}));
  sample.columns[mixed::y].assign(60, missing);
  on_each_route([&](const Options& options) {
    CHECK_THROWS(DataError, "'y' is missing in 60", sample.fit(options));
  });
}
