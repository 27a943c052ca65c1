#include <cmath>

#include "support/reference.hpp"
#include "support/routes.hpp"
#include "support/tour.hpp"

using namespace gramian;
using namespace test;

// From R: lm(y ~ x + z + g, weights = w), with its summary and its influence measures for row 9.
TEST(a_weighted_fit_with_a_factor_agrees_with_r) {
  Sample sample{Design::of_columns(3),
                {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
                 {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8},
                 {0, 1, 2, 0, 1, 2, 0, 1, 2, 2, 1, 0},
                 {2, 3, 7, 5, 11, 9, 14, 12, 20, 18, 19, 25},
                 {1, 2, 1, 3, 0.5, 1, 2, 1, 4, 1, 0.25, 2}}};
  sample.design.inputs[2].levels = 3;
  sample.design.inputs.push_back({"w"});
  sample.design.weights = 4;
  on_each_route([&](const Options& options) {
    const Fit fitted = sample.fit(options);
    const Estimates& e = fitted.estimates();
    const Statistics& s = fitted.statistics();
    CHECK_CLOSE(e.coefficients,
                Doubles{-1.75877508682123, 2.13433040144402, 0.00843654695863934,
                        -0.552245940291684, 1.23136254825947},
                ten_digits);
    CHECK_CLOSE(e.standard_errors,
                Doubles{1.69191695382223, 0.272817565801155, 0.360531572712283, 1.85044688682896,
                        1.57484475720359},
                ten_digits);
    CHECK_CLOSE(e.t_values[1], 7.82328804663422, ten_digits);
    CHECK(s.rank == 5 && s.model_df == 4 && s.residual_df == 7 && !s.perfect_fit);
    CHECK_CLOSE(Doubles{s.rss, s.sigma, s.r2, s.adjusted_r2, s.f, s.log_likelihood, s.aic, s.bic},
                Doubles{57.4324154105975, 2.86437266656113, 0.947103300269003, 0.916876614708433,
                        31.3333494130923, -25.1790224088385, 62.3580448176769, 65.2674847164049},
                ten_digits);

    std::vector m(7, Doubles(12));
    influence(fitted, sample.table(), {m[0], m[1], m[2], m[3], m[4], m[5], m[6]});
    CHECK_CLOSE(Doubles{m[0][8], m[1][8], m[2][8], m[3][8], m[4][8], m[5][8], m[6][8]},
                Doubles{0.629954520663073, 1.46490946517343, 1.62867609973317, 0.730643726562324,
                        2.12501387574651, 0.936495112270235, 2.57635427431943},
                ten_digits);
    Doubles changes(12 * 5);
    dfbetas(fitted, sample.table(), changes);
    CHECK_CLOSE(Doubles{changes[8], changes[20], changes[56]},
                Doubles{-0.341047385864349, 0.6433652781253, 1.42656050070125}, ten_digits);
  });
}

TEST(every_coding_gives_its_own_model_matrix) {
  for (const Coding coding : {Coding::treatment, Coding::sum, Coding::full}) {
    const Context context("coding", int(coding));
    Sample sample = mixed_sample(400);
    sample.design.intercept = coding != Coding::full;
    sample.design.terms[2].parts[0].coding = coding;
    sample.design.terms.push_back({{{{mixed::z}}, {{mixed::x, mixed::z}}}});
    const Reference expected(sample);
    on_each_route([&](const Options& options) { check_fit(sample.fit(options), expected); });
  }
}

TEST(frequencies_count_as_observations) {
  Sample sample = mixed_sample(300);
  sample.design.frequencies = 6;
  sample.design.inputs.push_back({"f"});
  const auto copies = random_codes(300, 4);
  sample.columns.emplace_back(copies.begin(), copies.end());
  const Reference expected(sample);
  on_each_route([&](const Options& options) { check_fit(sample.fit(options), expected); });
}

TEST(responses_share_one_reduction) {
  Sample sample = numeric_sample(500, 8);
  sample.design.terms.resize(3);
  sample.design.responses = {8, 3, 4, 5, 6, 7};
  on_each_route([&](const Options& options) {
    const std::vector<Fit> fits = fit_each(sample.table(), sample.design, options);
    CHECK(fits.size() == 6);
    for (const Fit& fitted : fits) {
      Sample alone = sample;
      alone.design.responses = {sample.design.responses[fitted.response()]};
      check_fit(fitted, Reference(alone));
    }
  });
}

TEST(a_model_may_have_no_columns) {
  Sample sample = numeric_sample(50, 0);
  sample.design.intercept = false;
  const Reference expected(sample);
  on_each_route([&](const Options& options) {
    const Fit fitted = sample.fit(options);
    check_fit(fitted, expected);
    Doubles residuals(50), leverage(50, 1);
    row_statistics(fitted, sample.table(), {.residuals = residuals, .leverage = leverage});
    CHECK(residuals == sample.columns[0] && leverage == Doubles(50));
    CHECK_CLOSE(leave_one_out(fitted, sample.table()).rmse, std::sqrt(expected.rss / 50), 1e-14);
    tour(sample, options);
  });
}

TEST(aliased_columns_go_in_order_and_the_rest_are_fitted) {
  Sample sample = numeric_sample(300, 5);
  for (Index i = 0; i < 300; ++i) {
    sample.columns[2][i] = sample.columns[0][i] / 3 + sample.columns[1][i] * 0.1;
    sample.columns[3][i] = 0;
  }
  Sample kept = sample;
  kept.design.terms.erase(kept.design.terms.begin() + 2, kept.design.terms.begin() + 4);
  const Reference expected(kept);
  const Reals& b = expected.coefficients;
  on_each_isa([&] {
    for (const Method method : {Method::automatic, Method::qr}) {
      const Fit fitted = sample.fit({method});
      CHECK_CLOSE(fitted.estimates().coefficients, Reals{b[0], b[1], b[2], missing, missing, b[3]},
                  ten_digits);
      const std::vector<Alias>& aliases = fitted.structure().aliases;
      CHECK(aliases.size() == 2 && aliases[0].depends_on == std::vector{1, 2});
      CHECK(aliases[1].column == 4 && aliases[1].depends_on.empty());
      tour(sample, {method});
    }
  });
}

TEST(columns_beyond_the_number_of_rows_are_aliased) {
  for (const Index rows : {1, 2, 9, 25}) {
    const Sample sample = numeric_sample(rows, 30);
    on_each_isa([&] {
      const Fit fitted = sample.fit();
      CHECK(fitted.statistics().rank == rows && std::isnan(fitted.statistics().sigma));
      Doubles values(rows);
      predict(fitted, sample.table(), {values});
      CHECK_CLOSE(values, sample.columns[30], ten_digits);
    });
  }
}

// The residuals are a sixth difference, which is orthogonal to any quintic.
TEST(auto_escalates_where_cholesky_refuses) {
  constexpr double sixth_difference[] = {1, -6, 15, -20, 15, -6, 1};
  Sample sample = numeric_sample(14'000, 5);
  for (Index i = 0; i < sample.rows(); ++i) {
    double power = 1, sum = 1;
    for (int j = 0; j < 5; ++j) sum += sample.columns[j][i] = power *= double(i % 70);
    sample.columns[5][i] = sum + sixth_difference[i % 7];
  }
  on_each_isa([&] {
    CHECK_THROWS(AccuracyError, "'auto'", sample.fit({Method::cholesky}));
    const Fit fitted = sample.fit();
    CHECK(fitted.solver().method == Method::precise);
    CHECK_CLOSE(fitted.estimates().coefficients, Doubles(6, 1), ten_digits);
    CHECK(numeric_sample(14'000, 5).fit().solver().method == Method::cholesky);
  });
}

TEST(units_and_origins_do_not_matter) {
  const Sample plain = numeric_sample(1000, 2);
  const Reference expected(plain);
  for (const int exponent : {-900, -500, 500, 900}) {
    const Context context("scale 2 ^", exponent);
    Sample sample = plain;
    for (double& x : sample.columns[0]) x = std::ldexp(x + 0x1p30, exponent);
    on_each_route([&](const Options& options) {
      const Estimates e = sample.fit(options).estimates();
      const Reals& b = expected.coefficients;
      CHECK_CLOSE(e.coefficients, Reals{b[0] - 0x1p30 * b[1], std::ldexp(b[1], -exponent), b[2]},
                  ten_digits);
      CHECK_CLOSE(e.standard_errors[1], std::ldexp(expected.standard_errors()[1], -exponent),
                  ten_digits);
    });
  }
}
