#include <cmath>

#include "gramian/gramian.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

using Doubles = std::vector<double>;

/// Workers on a ring of firms, each of whom moves on once. The last row is a singleton.
struct Panel {
  static constexpr int workers = 90, firms = 45, rows = 4 * workers + 1;
  enum { x, kind, worker, firm, y };

  Doubles xs, ys;
  std::vector<std::int32_t> kinds, worker_codes, firm_codes;

  Panel() {
    for (int row = 0; row < rows; ++row) {
      worker_codes.push_back(row / 4);
      firm_codes.push_back((row / 4 + row % 4 / 2) % firms);
      kinds.push_back(row % 3);
      xs.push_back(std::sin(row * row) + std::cos(worker_codes.back()));
      ys.push_back(xs.back() + std::sqrt(firm_codes.back()) + std::cos(3.0 * row * row));
    }
  }

  Table table(int count = rows) const {
    return {count,
            {Column::of(xs.data()), Column::of(kinds.data()), Column::of(worker_codes.data()),
             Column::of(firm_codes.data()), Column::of(ys.data())}};
  }

  static Design absorbed() {
    Design design;
    design.inputs = {{"x"}, {"kind", 4}, {"worker", workers + 1}, {"firm", firms}, {"y"}};
    design.terms = {{{Part{{x}}}}, {{Part{{kind}}}}};
    design.intercept = false;
    design.responses = {y};
    design.absorbed = {worker, firm};
    return design;
  }

  Fit on_dummies() const {
    Design design = absorbed();
    design.absorbed = {};
    design.terms.push_back({{Part{{worker}, Coding::full}}});
    design.terms.push_back({{Part{{firm}}}});
    return fit(table(rows - 1), design);
  }
};

Doubles part_of(const Doubles& values, int first, int count) {
  return {values.begin() + first, values.begin() + first + count};
}

}  // namespace

TEST(absorbed_effects_are_the_coefficients_of_dummies) {
  const Panel panel;
  const Estimates expected = panel.on_dummies().estimates();
  on_each_route([&](const Options& options) {
    const Fit own =
        restore_fit(Panel::absorbed(), state_of(fit(panel.table(), Panel::absorbed(), options)));
    CHECK_CLOSE(own.estimates().coefficients, part_of(expected.coefficients, 0, 3), 1e-10);
    CHECK_CLOSE(own.estimates().standard_errors, part_of(expected.standard_errors, 0, 3), 1e-10);
    const auto effects = fixed_effects(own);
    CHECK_CLOSE(part_of(effects[0], 0, Panel::workers),
                part_of(expected.coefficients, 3, Panel::workers), 1e-9, 1);
    CHECK_CLOSE(part_of(effects[1], 1, Panel::firms - 1),
                part_of(expected.coefficients, 3 + Panel::workers, Panel::firms - 1), 1e-9, 1);
    CHECK(std::isnan(effects[0].back()) && effects[1][0] == 0 && own.rows().singletons == 1);
    CHECK(effects_report(own).levels == std::vector<std::int64_t>{Panel::workers, Panel::firms});
  });
}

TEST(a_level_without_fitted_rows_has_no_prediction) {
  Panel panel;
  const Fit own = fit(panel.table(), Panel::absorbed());
  Doubles expected(Panel::rows), values(Panel::rows);
  row_statistics(own, panel.table(), {.fitted = expected});
  panel.kinds[7] = 3;
  expected[7] = std::nan("");
  CHECK(predict(own, panel.table(), {values}) == 2);
  CHECK_CLOSE(values, expected, 1e-12, 1);
}

TEST(row_results_and_validation_are_those_of_dummies) {
  const Panel panel;
  constexpr int rows = Panel::rows - 1;
  const Table table = panel.table(rows);
  std::vector<std::int32_t> folds;
  for (int row = 0; row < rows; ++row) folds.push_back(row % 7);
  const auto results_of = [&](const Fit& fit) {
    std::vector<Doubles> out(5, Doubles(rows));
    influence(fit, table, {.leverage = out[0], .cooks_distance = out[1]});
    predict(fit, table, {.standard_errors = out[2]});
    cross_validate(fit, table, folds, 7, out[3]);
    leave_one_out(fit, table, out[4]);
    out.push_back(part_of(robust_covariance(fit, table, {Estimator::hc3}).standard_errors, 0, 3));
    const DurbinWatsonMoments moments = durbin_watson_moments(fit, table);
    out.push_back({moments.mean, moments.variance});
    return out;
  };
  const std::vector<Doubles> expected = results_of(panel.on_dummies());
  on_each_isa([&] {
    const std::vector<Doubles> own = results_of(fit(table, Panel::absorbed()));
    for (std::size_t result = 0; result < own.size(); ++result) {
      const Context context("result", result);
      CHECK_CLOSE(own[result], expected[result], 1e-9, 0.01);
    }
  });
}

TEST(a_first_reading_gives_the_levels) {
  const Panel panel;
  Design unabsorbed = Panel::absorbed();
  unabsorbed.absorbed = {};
  const Doubles ones(Panel::rows, 1);
  const Table levels(Panel::rows,
                     {Column::of(panel.worker_codes.data()), Column::of(panel.firm_codes.data()),
                      Column::of(ones.data()), Column::of(ones.data())});
  const FirstReading first{summarize(panel.table(), unabsorbed), &levels};
  const Fit own = fit_each(panel.table(), Panel::absorbed(), first)[0];
  const Estimates expected = panel.on_dummies().estimates();
  CHECK_CLOSE(own.estimates().coefficients, part_of(expected.coefficients, 0, 3), 1e-10);
  CHECK_CLOSE(own.estimates().standard_errors, part_of(expected.standard_errors, 0, 3), 1e-10);
  CHECK(own.rows().singletons == 1);
}

TEST(sums_that_are_less_their_own_effects_do_not_merge) {
  const Panel panel;
  const Fit own = fit(panel.table(), Panel::absorbed());
  const char* why = "fixed effects";
  CHECK_THROWS(DataError, why, summarize(panel.table(), Panel::absorbed()));
  CHECK_THROWS(DataError, why, own.summary().merged_with(own.summary()));
  CHECK_THROWS(DataError, why, state_of(own.summary()));
  CHECK_THROWS(std::invalid_argument, why,
               summarize_by(own, KeyedSource(panel.table(), {panel.kinds})));
}

TEST(a_malformed_design_is_refused) {
  const Panel panel;
  Design design = Panel::absorbed();
  design.intercept = true;
  CHECK_THROWS(std::invalid_argument, "no intercept", fit(panel.table(), design));
  design = Panel::absorbed();
  design.absorbed = {Panel::x};
  CHECK_THROWS(std::invalid_argument, "only a factor", fit(panel.table(), design));
}

TEST(a_factor_that_another_spans_is_not_counted_and_newey_west_needs_times) {
  Panel panel;
  for (int row = 0; row < Panel::rows; ++row) panel.firm_codes[row] = row / 12;
  const Fit fit = gramian::fit(panel.table(), Panel::absorbed());
  CHECK(fit.statistics().absorbed == Panel::workers && !effects_report(fit).count_is_bound);
  CHECK_THROWS(DataError, "time", robust_covariance(fit, panel.table(), {Estimator::newey_west}));
}
