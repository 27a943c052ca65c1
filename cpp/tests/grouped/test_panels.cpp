#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "gramian/gramian.hpp"
#include "support/check.hpp"

using namespace gramian;

namespace {

constexpr int p = 3;
constexpr double nine_digits = 1e-9;

/// Two predictors and a response, row by row, in a large group, some small ones and an empty one.
struct Panel {
  std::int64_t rows;
  std::vector<double> cells;
  std::vector<std::int32_t> codes;
  static constexpr std::int64_t group_count = 12;

  explicit Panel(std::int64_t count) : rows(count) {
    std::mt19937_64 random(1);
    for (std::int64_t i = 0; i < rows * p; ++i) cells.push_back(double(random() >> 11) * 0x1p-53);
    for (std::int64_t i = 0; i < rows; ++i) {
      codes.push_back(std::min(std::int32_t(random() % 60) - 1, 10));
    }
  }

  static Table table_of(const std::vector<double>& values) {
    return {std::ssize(values) / p, matrix_columns(values.data(), p, p, 1)};
  }

  Table table() const { return table_of(cells); }
  Groups groups() const { return {codes, group_count}; }
  Fit pooled() const { return fit(table(), Design::of_columns(p - 1)); }

  /// The group's last `most` rows before `end`.
  std::vector<double> cells_of(std::int32_t group, std::int64_t end, std::int64_t most) const {
    std::vector<double> own;
    for (std::int64_t i = end - 1; i >= 0 && std::ssize(own) / p < most; --i) {
      if (codes[i] == group) own.insert(own.end(), &cells[i * p], &cells[i * p] + p);
    }
    return own;
  }
};

std::vector<double> row_of(const std::vector<double>& matrix, std::int64_t row) {
  return {matrix.begin() + row * p, matrix.begin() + (row + 1) * p};
}

struct Results {
  std::vector<double> coefficients, errors, constraints, basic;
  std::vector<FitSums> sums;

  explicit Results(std::int64_t fits)
      : coefficients(fits * p),
        errors(fits * p),
        constraints(fits * p),
        basic(fits * p),
        sums(fits) {}

  PanelFits view() { return {coefficients, errors, constraints, sums, basic}; }

  void check(std::int64_t number, const std::vector<double>& cells) const {
    const Fit own = fit(Panel::table_of(cells), Design::of_columns(p - 1));
    CHECK_CLOSE(row_of(coefficients, number), own.estimates().coefficients, nine_digits, 1);
    CHECK_CLOSE(row_of(errors, number), own.estimates().standard_errors, nine_digits);
    CHECK_CLOSE(statistics_of(sums[number], true).aic, own.statistics().aic, nine_digits);
  }
};

}  // namespace

TEST(each_group_is_the_fit_of_its_rows) {
  const Panel panel(250'000);
  for (const Isa isa : supported_isas()) {
    Results results(Panel::group_count);
    fit_groups(panel.pooled(), panel.table(), panel.groups(), results.view(), {3, isa});
    for (const int group : {0, 9, 10}) {
      results.check(group, panel.cells_of(group, panel.rows, panel.rows));
    }
    CHECK(results.sums[11].rank == FitSums::not_fitted);
  }
}

TEST(each_window_is_the_fit_of_its_rows) {
  const Panel panel(200'000);
  for (const std::int64_t length : {9, 1000, 150'000, 300'000}) {
    const test::Context context("length", length);
    Results results(panel.rows);
    fit_windows(panel.pooled(), panel.table(), panel.groups(), {length}, results.view(), {3});
    for (std::int64_t row = 3000; row < panel.rows; row += 13'003) {
      if (panel.codes[row] < 0) continue;
      results.check(row, panel.cells_of(panel.codes[row], row + 1, length));
    }
  }
}

TEST(robust_errors_and_residuals_are_each_groups_own) {
  const Panel panel(3000);
  const std::int64_t count = Panel::group_count;
  Results results(count);
  fit_groups(panel.pooled(), panel.table(), panel.groups(), results.view());
  std::vector<double> errors(count * p), df(count), effects(count * p), matrices(count * p * p);
  robust_groups(panel.pooled(), panel.table(), panel.groups(), results.view(), {}, {},
                {errors, df, effects, matrices}, {3});
  const std::vector<double> cells = panel.cells_of(4, panel.rows, panel.rows);
  const Fit own = fit(Panel::table_of(cells), Design::of_columns(p - 1));
  CHECK_CLOSE(row_of(errors, 4), robust_covariance(own, Panel::table_of(cells), {}).standard_errors,
              nine_digits);
  CHECK(std::isnan(df[11]));

  std::vector<double> residuals(panel.rows);
  panel_rows(panel.pooled(), panel.table(), results.view(), panel.codes, RowValue::residual,
             residuals);
  double rss = 0;
  for (std::int64_t i = 0; i < panel.rows; ++i) {
    CHECK(std::isnan(residuals[i]) == (panel.codes[i] < 0));
    if (panel.codes[i] == 4) rss += residuals[i] * residuals[i];
  }
  CHECK_CLOSE(rss, own.statistics().rss, nine_digits);
}

TEST(arguments_that_do_not_suit_the_rows_are_refused) {
  const Panel panel(100), longer(101);
  const Fit pooled = panel.pooled();
  Results few(3), each(panel.rows);
  CHECK_THROWS(std::invalid_argument, "a row for each fit",
               fit_groups(pooled, panel.table(), panel.groups(), few.view()));
  CHECK_THROWS(std::invalid_argument, "below their count",
               fit_groups(pooled, panel.table(), {panel.codes, 3}, few.view()));
  CHECK_THROWS(std::invalid_argument, "at least one row",
               fit_windows(pooled, panel.table(), {}, {0}, each.view()));
  CHECK_THROWS(StaleDataError, "changed", fit_windows(pooled, longer.table(), {}, {}, each.view()));
}
