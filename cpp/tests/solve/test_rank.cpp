#include <cmath>

#include "support/check.hpp"
#include "support/sample.hpp"

using namespace gramian;
using namespace test;

namespace {

/// The third predictor is a third of the first two's sum, as `rounded` leaves it.
Sample with_rounded_sum(Index rows, double (*rounded)(double)) {
  Sample sample = numeric_sample(rows, 4);
  auto& c = sample.columns;
  for (Index i = 0; i < rows; ++i) c[2][i] = rounded((c[0][i] + c[1][i]) / 3);
  return sample;
}

/// y ~ a:b, with rows in 40 of the 400 cells.
Sample with_empty_cells(Index rows) {
  Sample sample{{}, std::vector(3, Doubles(rows))};
  sample.design.inputs = {{"a", 20}, {"b", 20}, {"y"}};
  sample.design.terms = {{{{{0}, Coding::full}, {{1}, Coding::full}}}};
  sample.design.intercept = false;
  sample.design.responses = {2};
  for (Index i = 0; i < rows; ++i) {
    const Index cell = i * 40 / rows;
    sample.columns[0][i] = double(cell / 2);
    sample.columns[1][i] = double((cell / 2 + cell % 2) % 20);
    sample.columns[2][i] = double(cell + i % 2);
  }
  return sample;
}

Fit in_batches(const Sample& sample) {
  Accumulator accumulator(sample.design);
  for (Index begin = 0; begin < sample.rows(); begin += 40) {
    accumulator.update(sample.table(begin, begin + 40));
  }
  return solve(restore_summary(sample.design, state_of(accumulator.summary())))[0];
}

}  // namespace

TEST(a_sum_that_was_rounded_before_it_was_stored_is_aliased) {
  for (const auto rounded : {+[](double value) { return double(float(value)); },
                             +[](double value) { return std::round(value * 1e9) / 1e9; }}) {
    for (const Index rows : {80, 20'000}) {
      const Sample sample = with_rounded_sum(rows, rounded);
      for (const Fit& fit : {sample.fit(), sample.fit({Method::qr}), in_batches(sample)}) {
        CHECK(fit.structure().aliases.size() == 1 && fit.structure().aliases[0].column == 3);
        CHECK(fit.structure().aliases[0].depends_on == std::vector{1, 2});
      }
    }
  }
}

TEST(rounding_explains_nothing_between_the_powers_of_one_input) {
  Sample sample = numeric_sample(100, 3);
  for (Index i = 0; i < 100; ++i) {
    const double x = sample.columns[0][i] = float(2000 + 7.1 * sample.columns[0][i]);
    sample.columns[1][i] = x * x;
    sample.columns[2][i] = x * x * x;
  }
  CHECK(sample.fit().statistics().rank == 3);
  sample.design.inputs[1].computed_from = sample.design.inputs[2].computed_from = {0};
  CHECK(sample.fit().statistics().rank == 4);
}

TEST(a_constant_column_is_the_intercept_unless_the_design_says_not) {
  Sample sample = numeric_sample(100, 3);
  sample.columns[1].assign(100, 2.5);
  const Statistics expected = sample.fit().statistics();
  sample.design.intercept = false;
  const Fit fit = sample.fit();
  CHECK(fit.structure().constant == 1 && fit.statistics().model_df == 2);
  CHECK_CLOSE(Doubles{fit.statistics().r2, fit.statistics().f}, Doubles{expected.r2, expected.f},
              1e-10);
  sample.design.finds_constant = false;
  CHECK(sample.fit().statistics().model_df == 3);
}

TEST(empty_cells_are_reported_as_aliased_and_the_others_have_their_means) {
  const Sample sample = with_empty_cells(400);
  Doubles means(400, missing);
  for (Index cell = 0; cell < 40; ++cell) {
    means[cell / 2 + 20 * ((cell / 2 + cell % 2) % 20)] = double(cell) + 0.5;
  }
  for (const Fit& fit :
       {sample.fit(), in_batches(sample), restore_fit(sample.design, state_of(sample.fit()))}) {
    CHECK(fit.structure().aliases.size() == 360);
    CHECK_CLOSE(fit.estimates().coefficients, means, 1e-12);
    const RobustCovariance robust = robust_covariance(fit, sample.table(), {Estimator::hc0});
    CHECK_CLOSE(robust.matrix[0], 0.025, 1e-12);
    CHECK(robust.matrix.size() == 400 * 400 && std::isnan(robust.standard_errors[2]));
  }
}
