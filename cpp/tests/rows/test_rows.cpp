#include <cmath>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

void check_row_passes(const Sample& sample) {
  const Index n = sample.rows();
  const Context context(n, "rows of", sample.columns.size(), "inputs");
  const Reference r(sample);
  const Reals fitted = r.per_row([&](Index i) { return r.offsets[i] + r.y[i] - r.residual(i); });
  const Reals weighted =
      r.per_row([&](Index i) { return r.residual(i) * std::sqrt(r.weights[i]); });
  const Reals leverage = r.per_row([&](Index i) { return r.weights[i] * r.unscaled_variance(i); });
  on_each_isa([&] {
    const Fit fit = sample.fit();
    Doubles a(n), b(n), c(n), matrix(n * r.p());
    row_statistics(fit, sample.table(), {.fitted = a, .weighted_residuals = b, .leverage = c});
    CHECK_CLOSE(a, fitted, ten_digits, 1);
    CHECK_CLOSE(b, weighted, ten_digits, 1);
    CHECK_CLOSE(c, leverage, ten_digits);

    predict(fit, sample.table(), {a, b});
    model_matrix(fit, sample.table(), matrix);
    for (Index i = 0; i < n; ++i) {
      if (r.weights[i] == 0) continue;
      CHECK_CLOSE(a[i], fitted[i], ten_digits, 1);
      CHECK_CLOSE(b[i], std::sqrt(r.variance() * leverage[i] / r.weights[i]), ten_digits);
      for (Index j = 0; j < r.p(); ++j) CHECK_CLOSE(matrix[j * n + i], r.x[i][j], 0);
    }
  });
}

}  // namespace

// A row pass takes up to 240 rows at a time.
TEST(row_passes_around_their_blocks) {
  for (const Index rows : {23, 24, 25, 239, 240, 241, 480, 481}) {
    check_row_passes(numeric_sample(rows, 3));
    check_row_passes(mixed_sample(rows + 240));
  }
  check_row_passes(mixed_sample(30'000));
}

TEST(row_passes_at_every_narrow_width) {
  for (int predictors = 0; predictors <= 26; ++predictors) {
    check_row_passes(numeric_sample(70, predictors));
  }
}

// With a factor, leverage is summed up to 64 outputs at a time.
TEST(row_passes_with_many_levels) {
  for (const int levels : {2, 7, 8, 15, 16, 31, 32, 63, 64, 65}) {
    Sample sample = numeric_sample(260, 2);
    sample.design.inputs[0].levels = levels;
    for (Index i = 0; i < 260; ++i) sample.columns[0][i] = double(i % levels);
    check_row_passes(sample);
  }
}

TEST(influence_is_what_deleting_the_row_does) {
  const Sample sample = mixed_sample(250);
  const Reference all(sample);
  on_each_isa([&] {
    const Fit fit = sample.fit();
    Doubles sigma(250), changes(250 * all.p());
    influence(fit, sample.table(), {.sigma_without = sigma});
    dfbetas(fit, sample.table(), changes);
    CHECK(std::isnan(sigma[5]) && std::isnan(changes[11]));
    for (const Index row : {0, 126, 128, 249}) {
      const Reference without(sample, [&](Index i) { return i == row; });
      CHECK_CLOSE(sigma[row], std::sqrt(without.variance()), ten_digits);
      for (Index j = 0; j < all.p(); ++j) {
        const Real error = std::sqrt(without.variance() * all.inverse[j * all.p() + j]);
        CHECK_CLOSE(changes[j * 250 + row], (all.coefficients[j] - without.coefficients[j]) / error,
                    ten_digits, 0.01);
      }
    }
  });
}

TEST(a_level_that_the_fit_never_saw_is_unpredictable) {
  Sample sample = mixed_sample(100);
  sample.design.inputs[mixed::g].levels = 5;
  const Fit fit = sample.fit();
  sample.columns[mixed::g][1] = 4;
  Doubles values(3);
  CHECK(predict(fit, sample.table(0, 3), {values}) == 1);
  CHECK(std::isfinite(values[0]) && std::isnan(values[1]) && std::isfinite(values[2]));
}

TEST(changed_rows_are_stale) {
  const Sample original = mixed_sample(300);
  const auto after = [&](const std::function<void(std::vector<Doubles>&)>& change) {
    Sample sample = original;
    change(sample.columns);
    Doubles out(300);
    row_statistics(original.fit(), sample.table(), {.residuals = out});
  };
  on_each_isa([&] {
    after([](auto&) {});
    CHECK_THROWS(StaleDataError, "",
                 after([](auto& c) { c[0][299] = std::nextafter(c[0][299], 9); }));
    CHECK_THROWS(StaleDataError, "", after([](auto& c) { std::swap(c[3][0], c[3][8]); }));
    CHECK_THROWS(StaleDataError, "", after([](auto& c) { c[mixed::g][7] = 1e9; }));
    for (const Index rows : {299, 301}) {
      CHECK_THROWS(StaleDataError, "", after([&](auto& columns) {
                     for (Doubles& column : columns) column.resize(rows);
                   }));
    }
  });
}

TEST(short_outputs_are_refused) {
  const Sample sample = numeric_sample(300, 2);
  const Fit fit = sample.fit();
  const Table table = sample.table();
  const std::vector<std::int32_t> folds = random_codes(300, 2);
  Doubles out(299);
  using std::invalid_argument;
  CHECK_THROWS(invalid_argument, "shorter", row_statistics(fit, table, {out}));
  CHECK_THROWS(invalid_argument, "shorter", influence(fit, table, {out}));
  CHECK_THROWS(invalid_argument, "shorter", predict(fit, table, {out}));
  CHECK_THROWS(invalid_argument, "shorter", cross_validate(fit, table, folds, 2, out));
  CHECK_THROWS(invalid_argument, "shorter", leave_one_out(fit, table, out));
  CHECK_THROWS(invalid_argument, "room", dfbetas(fit, table, out));
  CHECK_THROWS(invalid_argument, "room", model_matrix(fit, table, out));
  CHECK_THROWS(invalid_argument, "more rows", copy_column(table, 0, out));
}
