#include <cmath>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

TEST(combinations_and_their_differences) {
  const Sample sample = mixed_sample(700);
  const Reference r(sample);
  Random random(3);
  Doubles rows(3 * r.p());
  for (double& multiple : rows) multiple = random.value();
  const auto row = [&](Index i) { return Reals(&rows[i * r.p()], &rows[i * r.p()] + r.p()); };
  const auto covariance = [&](const Reals& a, const Reals& b) {
    return r.variance() * dot(a, r.inverse_times(b));
  };
  const Fit fit = sample.fit();
  const auto found =
      estimate_combinations(fit, {.rows = rows, .count = 3, .with_correlations = true});
  for (Index i = 0; i < 3; ++i) {
    CHECK_CLOSE(found.values[i], dot(row(i), r.coefficients), ten_digits);
    CHECK_CLOSE(found.standard_errors[i], std::sqrt(covariance(row(i), row(i))), ten_digits);
  }
  CHECK_CLOSE(found.correlations[1] * found.standard_errors[0] * found.standard_errors[1],
              covariance(row(0), row(1)), ten_digits);

  std::vector<std::pair<int, int>> pairs{{2, 0}};
  CHECK_CLOSE(estimate_combinations(fit, {rows, 3, {}, pairs}).values[0],
              dot(row(2), r.coefficients) - dot(row(0), r.coefficients), ten_digits);
  pairs[0].first = 3;
  CHECK_THROWS(std::invalid_argument, "needs a row",
               estimate_combinations(fit, {rows, 3, {}, pairs}));
  CHECK_THROWS(std::invalid_argument, "needs a row", estimate_combinations(fit, {rows, 2}));
}

TEST(sums_of_products_by_cell) {
  for (const Index rows : {239, 241, 30'000}) {
    Sample sample = mixed_sample(rows);
    const Reference r(sample);
    Reals by_cell(4), plain(1);
    for (Index i = 0; i < rows; ++i) {
      if (r.weights[i] == 0) continue;
      const Real x = sample.columns[mixed::x][i];
      by_cell[static_cast<Index>(sample.columns[mixed::g][i])] += r.weights[i] * x;
      plain[0] += x * sample.columns[mixed::z][i];
    }
    const std::vector<Product> products{{{mixed::x}, {{mixed::g, 4}}, true},
                                        {{mixed::x, mixed::z}}};
    const std::vector<int> ranged{mixed::g};
    on_each_isa([&] {
      const Fit fit = sample.fit();
      const ProductSums found = sum_products(fit, sample.table(), products, ranged);
      CHECK_CLOSE(found.sums[0], by_cell, ten_digits, 1);
      CHECK_CLOSE(found.sums[1], plain, ten_digits, 1);
      CHECK_CLOSE(summed_already(fit, products[0]), by_cell, ten_digits, 1);
      CHECK(summed_already(fit, products[1]).empty());
      const ColumnRange range = found.ranges[0];
      CHECK(range.least == 0 && range.greatest == 3 && range.has_values_between);
    });
    const Fit fit = sample.fit();
    const std::vector<Product> absent{{{99}}};
    CHECK_THROWS(std::invalid_argument, "no such column",
                 sum_products(fit, sample.table(), absent));
    sample.columns[mixed::offset][5] += 1;
    CHECK_THROWS(StaleDataError, "", sum_products(fit, sample.table(), products));
  }
}

TEST(one_row_is_predicted_as_a_table_is) {
  Sample aliased = numeric_sample(90, 30);
  aliased.columns[4] = aliased.columns[2];
  for (const Sample& sample : {mixed_sample(300), numeric_sample(70, 20), aliased}) {
    on_each_isa([&] {
      const Fit fit = sample.fit();
      Doubles expected(sample.rows()), actual;
      predict(fit, sample.table(), {expected});
      RowPredictor predictor(fit);
      for (Index i = 0; i < sample.rows(); ++i) {
        Doubles row;
        for (const Doubles& column : sample.columns) row.push_back(column[i]);
        actual.push_back(predictor.predict(row));
      }
      CHECK_CLOSE(actual, expected, 0);
      CHECK_THROWS(std::invalid_argument, "a value for each input", predictor.predict({}));
    });
  }
}
