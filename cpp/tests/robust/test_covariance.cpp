#include <cmath>

#include "support/reference.hpp"
#include "support/routes.hpp"

using namespace gramian;
using namespace test;

namespace {

using Codes = std::vector<std::int32_t>;

/// The sum over pairs of fitted rows, numbered without gaps, of kernel(a, b) times the product of
/// their effects on the coefficients.
Reals sandwich(const Reference& r, const std::function<Real(Index a, Index b, Index gap)>& kernel) {
  std::vector<Index> rows;
  std::vector<Reals> effects;
  for (Index i = 0; i < std::ssize(r.x); ++i) {
    if (r.weights[i] == 0) continue;
    rows.push_back(i);
    for (Real& v : effects.emplace_back(r.inverse_times(r.x[i]))) v *= r.weights[i] * r.residual(i);
  }
  const Index p = r.p();
  Reals sum(p * p);
  for (Index a = 0; a < std::ssize(rows); ++a) {
    Reals partners(p);
    for (Index b = 0; b < std::ssize(rows); ++b) {
      const Real weight = kernel(rows[a], rows[b], std::abs(a - b));
      for (Index j = 0; weight != 0 && j < p; ++j) partners[j] += weight * effects[b][j];
    }
    for (Index k = 0; k < p * p; ++k) sum[k] += effects[a][k / p] * partners[k % p];
  }
  return sum;
}

void check_estimator(const Sample& sample, const RobustOptions& options, const Reals& expected) {
  const Context context(sample.rows(), "rows, estimator", int(options.estimator));
  on_each_isa([&] {
    for (const Method method : {Method::cholesky, Method::precise}) {
      const RobustCovariance robust =
          robust_covariance(sample.fit({method}), sample.table(), options);
      check_covariance(robust.matrix, expected);
      CHECK_CLOSE(robust.standard_errors[0], std::sqrt(expected[0]), ten_digits);
    }
  });
}

std::vector<Sample> samples() {
  return {numeric_sample(240, 7), numeric_sample(241, 8), numeric_sample(239, 49),
          mixed_sample(500)};
}

}  // namespace

TEST(heteroskedastic_covariances_follow_their_formulas) {
  for (const Sample& sample : samples()) {
    const Reference r(sample);
    const auto check = [&](Estimator estimator, Real multiplier, int power) {
      check_estimator(sample, {estimator}, sandwich(r, [&](Index a, Index b, Index) {
                        if (a != b) return Real{0};
                        return multiplier /
                               std::pow(1 - r.weights[a] * r.unscaled_variance(a), power);
                      }));
    };
    check(Estimator::hc0, 1, 0);
    check(Estimator::hc1, r.observations / (r.observations - r.p()), 0);
    check(Estimator::hc2, 1, 1);
    check(Estimator::hc3, 1, 2);
  }
}

TEST(clustered_covariances_follow_their_formulas) {
  for (const Sample& sample : samples()) {
    const Reference r(sample);
    Codes firms(sample.rows()), years(sample.rows());
    for (int i = 0; i < sample.rows(); ++i) {
      firms[i] = i % 13;
      years[i] = i / 13 % 7;
    }
    const auto way = [&](bool together, Real count) {
      return together * count / (count - 1) * (r.observations - 1) / (r.observations - r.p());
    };
    check_estimator(
        sample, {Estimator::cluster, {firms}},
        sandwich(r, [&](Index a, Index b, Index) { return way(firms[a] == firms[b], 13); }));
    // Two ways can give a negative variance, which is likelier with many columns.
    if (r.p() != 8) continue;
    check_estimator(sample, {Estimator::cluster, {firms, years}},
                    sandwich(r, [&](Index a, Index b, Index) {
                      const bool firm = firms[a] == firms[b], year = years[a] == years[b];
                      return way(firm, 13) + way(year, 7) - way(firm && year, 91);
                    }));
  }
}

TEST(newey_west_follows_its_formula) {
  for (const Sample& sample : samples()) {
    const Reference r(sample);
    for (const Index lags : {0, 1, 9, 238}) {
      const Context context("lags", lags);
      check_estimator(sample, {Estimator::newey_west, {}, lags},
                      sandwich(r, [&](Index, Index, Index gap) {
                        return std::max<Real>(1 - gap / Real(lags + 1), 0);
                      }));
    }
  }
}

TEST(bad_clusters_and_lags_are_refused) {
  const Sample sample = numeric_sample(50, 2);
  const auto with = [&](const RobustOptions& options) {
    return robust_covariance(sample.fit(), sample.table(), options);
  };
  Codes codes(50);
  CHECK_THROWS(DataError, "two clusters", with({Estimator::cluster, {codes}}));
  codes[7] = INT32_MIN;
  CHECK_THROWS(DataError, "row 7", with({Estimator::cluster, {codes}}));
  codes[7] = INT32_MAX;
  CHECK_THROWS(std::invalid_argument, "densely", with({Estimator::cluster, {codes}}));
  CHECK_THROWS(std::invalid_argument, "each row", with({Estimator::cluster, {Codes(49)}}));
  CHECK_THROWS(std::invalid_argument, "one-way", with({Estimator::cluster}));
  for (const Index lags : {Index{-1}, Index{50}, INT64_MAX}) {
    CHECK_THROWS(DataError, "lags", with({Estimator::newey_west, {}, lags}));
  }
}

TEST(a_covariance_outlives_its_fit_and_serves_no_other) {
  Sample sample = numeric_sample(50, 3);
  const Table table = sample.table();
  const Fit kept = sample.fit();
  const RobustCovariance orphan = robust_covariance(sample.fit(), table, {});
  CHECK(same_bits(state_of(orphan), state_of(robust_covariance(kept, table, {}))));

  Doubles errors(50);
  CHECK_THROWS(std::invalid_argument, "not that of this fit",
               predict(sample.fit(), table, {{}, errors, &orphan}));
  sample.design.terms.pop_back();
  sample.design.responses = {2, 3};
  const std::vector<Fit> fits = fit_each(table, sample.design);
  const RobustCovariance first = robust_covariance(fits[0], table, {});
  CHECK_THROWS(std::invalid_argument, "not that of this fit",
               predict(fits[1], table, {{}, errors, &first}));
}

TEST(newey_west_follows_times_within_units) {
  for (const Sample& sample : samples()) {
    const Reference r(sample);
    const Codes units = random_codes(sample.rows(), 5), periods = random_codes(sample.rows(), 90);
    Doubles times;
    for (const std::int32_t period : periods) times.push_back(period / 2.0);
    for (const Index lags : {0, 3, 1000}) {
      const Context context("lags", lags);
      check_estimator(sample, {Estimator::newey_west, {}, lags, times, units},
                      sandwich(r, [&](Index a, Index b, Index) {
                        const Real gap = std::abs(times[a] - times[b]);
                        return (units[a] == units[b]) * std::max<Real>(1 - gap / (lags + 1), 0);
                      }));
    }
  }
}

TEST(an_indefinite_two_way_covariance_loses_just_its_negative_part) {
  const Sample sample = numeric_sample(239, 11);
  const Reference r(sample);
  const Codes firms = random_codes(239, 3), years = random_codes(239, 4);
  const auto way = [&](bool together, Real count) {
    return together * count / (count - 1) * (r.observations - 1) / (r.observations - r.p());
  };
  const Reals sum = sandwich(r, [&](Index a, Index b, Index) {
    const bool firm = firms[a] == firms[b], year = years[a] == years[b];
    return way(firm, 3) + way(year, 4) - way(firm && year, 12);
  });
  const RobustCovariance robust =
      robust_covariance(sample.fit(), sample.table(), {Estimator::cluster, {firms, years}});
  CHECK(robust.negative_eigenvalues > 0);
  // What is kept and what is taken away have no direction in common.
  const Index p = r.p();
  for (Index i = 0; i < p; ++i) {
    CHECK(robust.matrix[i * p + i] > std::max<Real>(sum[i * p + i], 0));
    for (Index j = 0; j < p; ++j) {
      Real product = 0;
      for (Index k = 0; k < p; ++k) {
        product += robust.matrix[i * p + k] * (robust.matrix[k * p + j] - sum[k * p + j]);
      }
      CHECK_CLOSE(double(product), 0, ten_digits, robust.matrix[0] * robust.matrix[0]);
    }
  }
}

TEST(hc3_keeps_its_digits_beside_a_dominant_row) {
  Sample sample = numeric_sample(3000, 1);
  const Real x = sample.columns[0].back() = 1e8, y = sample.columns[1].back();
  // That row's residual is so nearly 0, and its weight in the slope so nearly all, that the error
  // is the change in the slope without it.
  const Fit others = fit(sample.table(0, 2999), sample.design);
  const Real left_out =
      y - others.estimates().coefficients[0] - x * others.estimates().coefficients[1];
  const RobustCovariance robust = robust_covariance(sample.fit(), sample.table(), {});
  CHECK(robust.unit_leverage_rows == 0);
  CHECK_CLOSE(robust.standard_errors[1], std::abs(left_out / x), ten_digits);
}
