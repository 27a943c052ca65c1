// The calls that take a fit back to rows.

#include "c_api/boundary.hpp"
#include "c_api/fit.hpp"
#include "c_api/options.hpp"
#include "gramian/errors.hpp"
#include "gramian/robust.hpp"
#include "gramian/validation.hpp"
#include "pack/limits.hpp"

using namespace gramian;
using namespace gramian::detail;

namespace {

static_assert(GRAMIAN_HC0 == int(Estimator::hc0) && GRAMIAN_HC3 == int(Estimator::hc3) &&
              GRAMIAN_CLUSTER == int(Estimator::cluster) &&
              GRAMIAN_NEWEY_WEST == int(Estimator::newey_west));

/// The three arguments that every pass begins with, checked.
struct Pass {
  Pass(const gramian_fit* handle, const gramian_data* data, const gramian_execution* given,
       Reading reading = Reading::everything)
      : fit(required(handle, "fit").fit),
        rows(required(data, "data").rows),
        table(data->table(handle->design(), reading)),
        execution(execution_of(given, handle->execution)) {
    if (reading == Reading::everything && rows != fit.rows().read) throw StaleDataError();
  }

  std::span<double> per_row(double* array, std::int64_t length) const {
    return output(array, length, rows);
  }

  std::span<const std::int32_t> codes(const std::int32_t* array, const char* name) const {
    return {&required(array, name), static_cast<std::size_t>(rows)};
  }

  const Fit& fit;
  std::int64_t rows;
  Table table;
  Execution execution;
};

gramian_score to_c(const Score& score) {
  return {score.rows, score.unpredictable, score.rmse, score.mae, score.r2};
}

}  // namespace

gramian_status gramian_predict(const gramian_fit* fit, const gramian_data* data,
                               const gramian_execution* execution, double* values,
                               double* standard_errors, int64_t length) {
  return guarded([&] {
    const Pass pass(fit, data, execution, Reading::predictors);
    predict(pass.fit, pass.table,
            {pass.per_row(values, length), pass.per_row(standard_errors, length)}, pass.execution);
  });
}

gramian_status gramian_score_rows(const gramian_fit* fit, const gramian_data* data,
                                  const gramian_execution* execution, gramian_score* score) {
  return guarded([&] {
    const Pass pass(fit, data, execution, Reading::predictors_and_responses);
    gramian_score& result = required(score, "score");
    result = to_c(gramian::score(pass.fit, pass.table, pass.execution));
  });
}

gramian_status gramian_row_statistics(const gramian_fit* fit, const gramian_data* data,
                                      const gramian_execution* execution,
                                      const gramian_row_outputs* outputs, int64_t length) {
  return guarded([&] {
    const Pass pass(fit, data, execution);
    const gramian_row_outputs& out = required(outputs, "outputs");
    row_statistics(pass.fit, pass.table,
                   {.fitted = pass.per_row(out.fitted, length),
                    .residuals = pass.per_row(out.residuals, length),
                    .weighted_residuals = pass.per_row(out.weighted_residuals, length),
                    .leverage = pass.per_row(out.leverage, length)},
                   pass.execution);
  });
}

gramian_status gramian_influence(const gramian_fit* fit, const gramian_data* data,
                                 const gramian_execution* execution,
                                 const gramian_influence_outputs* outputs, int64_t length) {
  return guarded([&] {
    const Pass pass(fit, data, execution);
    const gramian_influence_outputs& out = required(outputs, "outputs");
    influence(pass.fit, pass.table,
              {.leverage = pass.per_row(out.leverage, length),
               .standardized = pass.per_row(out.standardized, length),
               .studentized = pass.per_row(out.studentized, length),
               .cooks_distance = pass.per_row(out.cooks_distance, length),
               .dffits = pass.per_row(out.dffits, length),
               .covariance_ratio = pass.per_row(out.covariance_ratio, length),
               .sigma_without = pass.per_row(out.sigma_without, length)},
              pass.execution);
  });
}

gramian_status gramian_dfbetas(const gramian_fit* fit, const gramian_data* data,
                               const gramian_execution* execution, double* matrix, int64_t length) {
  return guarded([&] {
    const Pass pass(fit, data, execution);
    const std::int64_t needed = pass.rows * pass.fit.statistics().rank;
    dfbetas(pass.fit, pass.table, output(&required(matrix, "matrix"), length, needed),
            pass.execution);
  });
}

gramian_status gramian_robust_covariance(const gramian_fit* fit, const gramian_data* data,
                                         const gramian_execution* execution,
                                         const gramian_robust_options* options,
                                         const gramian_robust_outputs* outputs,
                                         int64_t coefficients) {
  return guarded([&] {
    const Pass pass(fit, data, execution);
    const gramian_robust_options& given = required(options, "options");
    const gramian_robust_outputs& out = required(outputs, "outputs");
    output(out.matrix ? out.matrix : out.standard_errors, coefficients, fit->coefficients());

    RobustOptions chosen{
        .estimator = enumerator(given.estimator, Estimator::newey_west, "estimator"),
        .lags = given.lags};
    if (chosen.estimator == Estimator::cluster) {
      chosen.clusters.push_back(pass.codes(given.clusters[0], "clusters[0]"));
      if (given.clusters[1])
        chosen.clusters.push_back(pass.codes(given.clusters[1], "clusters[1]"));
    }
    if (chosen.estimator == Estimator::newey_west) {
      if (given.times) chosen.times = {given.times, static_cast<std::size_t>(pass.rows)};
      if (given.units) chosen.units = pass.codes(given.units, "units");
    }
    chosen.with_matrix = out.matrix != nullptr;
    const RobustCovariance result = robust_covariance(pass.fit, pass.table, chosen, pass.execution);
    copy_out(result.standard_errors, out.standard_errors, coefficients);
    copy_out(result.matrix, out.matrix, std::ssize(result.matrix));
    if (out.degrees_of_freedom) *out.degrees_of_freedom = result.degrees_of_freedom;
    if (out.negative_eigenvalues) *out.negative_eigenvalues = result.negative_eigenvalues;
  });
}

gramian_status gramian_shuffled_folds(int k, uint64_t seed, const gramian_execution* execution,
                                      int32_t* folds, int64_t rows) {
  return guarded([&] {
    if (end_of_rows(0, rows) > 0) required(folds, "folds");
    shuffled_folds(output(folds, rows, rows), k, seed, execution_of(execution));
  });
}

gramian_status gramian_cross_validate(const gramian_fit* fit, const gramian_data* data,
                                      const gramian_execution* execution, const int32_t* folds,
                                      int k, gramian_score* scores, double* predictions,
                                      int64_t length) {
  return guarded([&] {
    const Pass pass(fit, data, execution);
    const std::vector<Score> results =
        cross_validate(pass.fit, pass.table, pass.codes(folds, "folds"), k,
                       pass.per_row(predictions, length), pass.execution);
    if (scores) std::transform(results.begin(), results.end(), scores, to_c);
  });
}

gramian_status gramian_leave_one_out(const gramian_fit* fit, const gramian_data* data,
                                     const gramian_execution* execution, gramian_score* score,
                                     double* predictions, int64_t length) {
  return guarded([&] {
    const Pass pass(fit, data, execution);
    const Score result =
        leave_one_out(pass.fit, pass.table, pass.per_row(predictions, length), pass.execution);
    if (score) *score = to_c(result);
  });
}
