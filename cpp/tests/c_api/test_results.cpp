// The C++ API is checked against references elsewhere, so here C must only agree with it.

#include "c_api/handles.hpp"
#include "support/reference.hpp"
#include "support/threads.hpp"

using namespace gramian;
using namespace test;

namespace {

constexpr Index n = Twins::n, p = Twins::p;

Doubles coefficients_of(const gramian_fit* fit) {
  gramian_statistics statistics;
  CHECK_OK(gramian_fit_statistics(fit, &statistics));
  Doubles values(statistics.coefficients);
  CHECK_OK(gramian_fit_estimates(fit, values.data(), nullptr, nullptr, std::ssize(values)));
  return values;
}

Doubles fields_of(const auto& s) {
  return {double(s.rows), double(s.unpredictable), s.rmse, s.mae, s.r2};
}

}  // namespace

TEST(the_version_is_that_of_the_headers) {
  std::ostringstream text;
  text << GRAMIAN_VERSION_MAJOR << '.' << GRAMIAN_VERSION_MINOR << '.' << GRAMIAN_VERSION_PATCH;
  CHECK(gramian_version() == text.str());
}

TEST(estimates_and_statistics) {
  const Twins t;
  Doubles b(p), se(p), ratios(p), matrix(p * p);
  CHECK_OK(gramian_fit_estimates(&*t.fit, b.data(), se.data(), ratios.data(), p));
  CHECK_OK(gramian_fit_covariance(&*t.fit, nullptr, matrix.data(), p * p));
  const Estimates& e = t.expected.estimates();
  CHECK(b == e.coefficients && se == e.standard_errors && ratios == e.t_values);
  CHECK(matrix == t.expected.covariance());

  gramian_statistics c;
  CHECK_OK(gramian_fit_statistics(&*t.fit, &c));
  const auto shared = [](const auto& s) {
    return std::tuple(s.rank, s.model_df, s.residual_df, s.observations, s.rss, s.tss, s.sigma,
                      s.rmse, s.r2, s.adjusted_r2, s.f, s.log_likelihood, s.aic, s.bic,
                      s.perfect_fit);
  };
  CHECK(shared(c) == shared(t.expected.statistics()));
  CHECK(c.rows_read == n && c.rows_incomplete == 10 && c.rows_zero_weight == 7);

  std::vector<int> predictors(p), levels(p);
  CHECK_OK(gramian_fit_columns(&*t.fit, predictors.data(), levels.data(), p));
  CHECK(predictors == std::vector{-1, 0, 1, 2, 2, 2} && levels == std::vector{-1, -1, -1, 1, 2, 3});
}

TEST(options_choose_the_route_and_the_intercept) {
  Twins t;
  t.sample.design.intercept = false;
  t.sample.design.terms[2].parts[0].coding = Coding::full;
  const Reference expected(t.sample);
  for (const Isa isa : supported_isas()) {
    for (const int method : {GRAMIAN_CHOLESKY, GRAMIAN_QR, GRAMIAN_PRECISE}) {
      const auto fit = fit_of(t.data, {1, method, 0, {1, int(isa), nullptr, nullptr}});
      gramian_statistics s;
      CHECK_OK(gramian_fit_statistics(&*fit, &s));
      CHECK(s.method == method && s.isa == int(isa) && s.threads == 1);
      CHECK((s.estimated_error > 0) == (method == GRAMIAN_CHOLESKY));
      CHECK_CLOSE(coefficients_of(&*fit), expected.coefficients, ten_digits);
    }
  }
}

TEST(matrices_have_any_order_and_frequencies_any_type) {
  const std::int16_t by_rows[] = {1, -3, 2, 1, 3, 4, 4, 1, 5, 5};
  const float by_columns[] = {1, 2, 3, 4, 5, -3, 1, 4, 1, 5};
  const std::int64_t reversed_y[] = {11, 5, 7, 3, 2};
  const std::uint8_t copies[] = {1, 2, 200, 1, 3};
  Sample sample{Design::of_columns(2),
                {{1, 2, 3, 4, 5}, {-3, 1, 4, 1, 5}, {2, 3, 7, 5, 11}, {1, 2, 200, 1, 3}}};
  sample.design.inputs.push_back({"f"});
  sample.design.frequencies = 3;

  const auto first = no_columns(5), second = no_columns(5);
  CHECK_OK(gramian_data_add_matrix(&*first, by_rows, GRAMIAN_INT16, 2, 2, 1));
  CHECK_OK(gramian_data_add_matrix(&*second, by_columns, GRAMIAN_FLOAT32, 2, 1, 5));
  for (const auto& data : {first, second}) {
    CHECK_OK(gramian_data_set(&*data, GRAMIAN_RESPONSE, reversed_y + 4, GRAMIAN_INT64, -1));
    CHECK_OK(gramian_data_set(&*data, GRAMIAN_FREQUENCIES, copies, GRAMIAN_UINT8, 1));
    const auto fit = fit_of(data);
    Doubles se(3);
    CHECK_OK(gramian_fit_estimates(&*fit, nullptr, se.data(), nullptr, 3));
    CHECK_CLOSE(se, Reference(sample).standard_errors(), ten_digits);
  }
}

TEST(row_statistics_and_influence) {
  const Twins t;
  std::vector c(11, Doubles(n)), e = c;
  const gramian_row_outputs rows{c[0].data(), c[1].data(), c[2].data(), c[3].data()};
  const gramian_influence_outputs measures{c[4].data(), c[5].data(), c[6].data(), c[7].data(),
                                           c[8].data(), c[9].data(), c[10].data()};
  CHECK_OK(gramian_row_statistics(&*t.fit, &*t.data, nullptr, &rows, n));
  CHECK_OK(gramian_influence(&*t.fit, &*t.data, nullptr, &measures, n));
  CHECK_OK(gramian_dfbetas(&*t.fit, &*t.data, nullptr, c.emplace_back(n * p).data(), n * p));
  row_statistics(t.expected, t.table, {e[0], e[1], e[2], e[3]});
  influence(t.expected, t.table, {e[4], e[5], e[6], e[7], e[8], e[9], e[10]});
  dfbetas(t.expected, t.table, e.emplace_back(n * p));
  for (std::size_t i = 0; i < c.size(); ++i) CHECK(same_bits(c[i], e[i]));
}

TEST(new_rows_need_no_response_or_weights) {
  const Twins t;
  const double x = 0.5, z = -2, offset = 10;
  const int level = 2;
  const auto row = no_columns(1);
  CHECK_OK(gramian_data_add_column(&*row, nullptr, &x, GRAMIAN_FLOAT64, 1));
  CHECK_OK(gramian_data_add_column(&*row, nullptr, &z, GRAMIAN_FLOAT64, 1));
  CHECK_OK(gramian_data_add_factor(&*row, nullptr, &level, GRAMIAN_INT32, 1, 4));
  CHECK_OK(gramian_data_set(&*row, GRAMIAN_OFFSET, &offset, GRAMIAN_FLOAT64, 1));
  double value, error;
  CHECK_OK(gramian_predict(&*t.fit, &*row, nullptr, &value, &error, 1));
  const Reference r(t.sample);
  const Reals model_row{1, x, z, 0, 1, 0};
  CHECK_CLOSE(value, offset + dot(model_row, r.coefficients), ten_digits);
  CHECK_CLOSE(error * error, r.variance() * dot(model_row, r.inverse_times(model_row)), ten_digits);

  gramian_score score;
  CHECK_OK(gramian_data_set(&*row, GRAMIAN_RESPONSE, &z, GRAMIAN_FLOAT64, 1));
  CHECK_OK(gramian_score_rows(&*t.fit, &*row, nullptr, &score));
  CHECK_CLOSE(fields_of(score), Doubles{1, 0, value - z, value - z, missing}, ten_digits);
}

TEST(robust_covariances) {
  const Twins t;
  const auto firms = random_codes(n, 20), years = random_codes(n, 9);
  for (int estimator = GRAMIAN_HC0; estimator <= GRAMIAN_NEWEY_WEST; ++estimator) {
    for (const bool two_way : {false, true}) {
      Doubles se(p), matrix(p * p);
      Index df = 0, clipped = -1;
      const Doubles times(years.begin(), years.end());
      const gramian_robust_options options{estimator,
                                           {firms.data(), two_way ? years.data() : nullptr},
                                           3,
                                           two_way ? times.data() : nullptr,
                                           two_way ? firms.data() : nullptr};
      const gramian_robust_outputs out{se.data(), matrix.data(), &df, &clipped};
      CHECK_OK(gramian_robust_covariance(&*t.fit, &*t.data, nullptr, &options, &out, p));
      RobustOptions same{Estimator(estimator), {firms, years}, 3};
      same.clusters.resize(1 + two_way);
      if (two_way) same.times = times;
      if (two_way) same.units = firms;
      const RobustCovariance e = robust_covariance(t.expected, t.table, same);
      CHECK(same_bits(se, e.standard_errors) && same_bits(matrix, e.matrix));
      CHECK(df == e.degrees_of_freedom && clipped == e.negative_eigenvalues);
    }
  }
}

TEST(cross_validation) {
  const Twins t;
  std::vector<std::int32_t> folds(n), same(n);
  CHECK_OK(gramian_shuffled_folds(4, 77, nullptr, folds.data(), n));
  shuffled_folds(same, 4, 77);
  CHECK(folds == same);

  std::vector<gramian_score> scores(4);
  Doubles c(n), e(n);
  CHECK_OK(gramian_cross_validate(&*t.fit, &*t.data, nullptr, folds.data(), 4, scores.data(),
                                  c.data(), n));
  const std::vector<Score> expected = cross_validate(t.expected, t.table, folds, 4, e);
  for (int fold = 0; fold < 4; ++fold) CHECK(fields_of(scores[fold]) == fields_of(expected[fold]));
  CHECK(same_bits(c, e));

  CHECK_OK(gramian_leave_one_out(&*t.fit, &*t.data, nullptr, &scores[0], c.data(), n));
  CHECK(fields_of(scores[0]) == fields_of(leave_one_out(t.expected, t.table, e)));
  CHECK(same_bits(c, e));
}

TEST(accumulators_update_merge_and_fit) {
  const Twins t;
  auto head = accumulator_of(t.data), tail = accumulator_of(t.data, 120);
  CHECK_OK(gramian_accumulator_update(&*head, &*data_of(t.sample, 0, 50)));
  CHECK_OK(gramian_accumulator_update(&*head, &*data_of(t.sample, 50, 50)));
  CHECK_OK(gramian_accumulator_update(&*head, &*data_of(t.sample, 50, 120)));
  CHECK_OK(gramian_accumulator_update(&*tail, &*data_of(t.sample, 120, n)));
  CHECK_OK(gramian_accumulator_merge(&*head, &*tail));
  gramian_fit* fit;
  CHECK_OK(gramian_accumulator_fit(&*head, &fit));
  head = tail = nullptr;
  CHECK_CLOSE(coefficients_of(fit), Reference(t.sample).coefficients, ten_digits);
  CHECK_OK(gramian_leave_one_out(fit, &*t.data, nullptr, nullptr, nullptr, 0));
  gramian_fit_destroy(fit);
}

TEST(passes_keep_to_the_threads_of_their_fit_unless_told_otherwise) {
  const Sample sample = additive_sample(50'000);
  const auto data = data_of(sample, 0, 50'000);
  const auto before = running_threads();
  gramian_options options{};
  options.execution.threads = 1;
  const auto fit = fit_of(data, options);
  gramian_score score;
  CHECK_OK(gramian_score_rows(&*fit, &*data, nullptr, &score));
  CHECK(running_threads() == before);
  options.execution.threads = 2;
  CHECK_OK(gramian_score_rows(&*fit, &*data, &options.execution, &score));
  CHECK(running_threads() > before);
}
