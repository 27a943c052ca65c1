#include "support/tour.hpp"

// Nothing here does floating-point arithmetic, so the results depend on the library alone.

namespace test {

using namespace gramian;

namespace {

void append(Doubles& all, const Doubles& more) { all.insert(all.end(), more.begin(), more.end()); }

}  // namespace

Doubles tour(const Fit& fit, const Sample& sample, const Execution& execution) {
  const Table table = sample.table();
  const Index n = sample.rows();
  const Statistics& s = fit.statistics();
  Doubles all{s.rss, s.sigma, s.r2, s.adjusted_r2, s.f, s.bic};
  for (const Doubles& part :
       {fit.estimates().coefficients, fit.estimates().standard_errors, fit.covariance(execution),
        fit.xtx_inverse(execution), fit.xtx(), fit.xty(), fit.triangular_factor(),
        fit.inverse_factor(), fit.effects(), fit.roundings()}) {
    append(all, part);
  }

  Doubles a(n), b(n), wide(n * s.rank), matrix(n * fit.structure().columns.size());
  const auto take_rows = [&] {
    append(all, a);
    append(all, b);
  };
  const auto take_score = [&](const Score& score) {
    append(all, {score.rmse, score.mae, score.r2});
  };
  row_statistics(fit, table, {.residuals = a, .leverage = b}, execution);
  take_rows();
  influence(fit, table, {.studentized = a, .covariance_ratio = b}, execution);
  take_rows();
  dfbetas(fit, table, wide, execution);
  append(all, wide);
  model_matrix(fit, table, matrix, execution);
  append(all, matrix);
  rows_of_each(fit, table, a, b, execution);
  take_rows();
  predict_each(fit, table, a, execution);
  append(all, a);
  take_score(score(fit, table, execution));

  model_matrix_of_new(fit, table, matrix, execution);
  append(all, matrix);
  const std::vector<Product> products{{{0, 0}, {}, true}};
  append(all, sum_products(fit, table, products, {}, execution).sums[0]);
  const Doubles ones(fit.structure().columns.size(), 1);
  append(all, estimate_combinations(fit, {ones, 1}, execution).standard_errors);
  append(all, prediction_rule(fit).value.coefficients);
  all.push_back(RowPredictor(fit, execution).predict(Doubles(sample.columns.size(), 1)));

  std::vector<std::int32_t> folds(n);
  shuffled_folds(folds, 3, 1, execution);
  for (const Score& fold : cross_validate(fit, table, folds, 3, a, execution)) take_score(fold);
  take_score(leave_one_out(fit, table, b, execution));
  take_rows();

  const std::vector<std::int32_t> clusters = random_codes(n, 11);
  for (const Estimator estimator : {Estimator::hc3, Estimator::cluster, Estimator::newey_west}) {
    const RobustCovariance robust = restore_covariance(
        fit, state_of(robust_covariance(fit, table, {estimator, {clusters, folds}, 2}, execution)));
    append(all, robust.matrix);
    predict(fit, table, {a, b, &robust}, execution);
    take_rows();
  }
  const DurbinWatsonMoments moments = durbin_watson_moments(fit, table, execution);
  append(all, {moments.mean, moments.variance});

  if (fit.structure().columns.empty() || fit.structure().columns.back().term < 1) return all;
  const std::vector<int> terms{0, 1};
  Submodel model(fit, terms);
  model.toggle(0);
  all.push_back(model.outcome().unexplained);
  for (const Outcome& next : model.neighbours(terms, execution)) all.push_back(next.unexplained);
  all.push_back(best_subsets(fit, {1}, execution)[0].outcome.unexplained);
  return all;
}

Doubles tour(const Sample& sample, const Options& options) {
  const Fit fit = restore_fit(sample.design, state_of(sample.fit(options)));
  Doubles all = tour(fit, sample, options.execution);

  Accumulator accumulator(sample.design, options);
  accumulator.update(sample.table(0, sample.rows() / 3));
  accumulator.update(sample.table(sample.rows() / 3, sample.rows()));
  append(all, accumulator.fit().estimates().t_values);
  append(all, solve(fit.summary().for_terms({}), options.execution)[0].estimates().t_values);
  return all;
}

}  // namespace test
