#include "c_api/fit.hpp"

#include "c_api/boundary.hpp"
#include "c_api/options.hpp"
#include "reduce/moments.hpp"

using namespace gramian;
using namespace gramian::detail;

const Design& gramian_fit::design() const { return fit.summary().moments()->layout->design; }

gramian_status gramian_fit_create(const gramian_data* data, const gramian_options* options,
                                  gramian_fit** fit) {
  return create(fit, "fit", [&] {
    const Design design = required(data, "data").design(has_intercept(options));
    const Options chosen = options_of(options);
    return gramian_fit(gramian::fit(data->table(design, Reading::everything), design, chosen),
                       chosen.execution);
  });
}

void gramian_fit_destroy(gramian_fit* fit) { delete fit; }

gramian_status gramian_fit_statistics(const gramian_fit* fit, gramian_statistics* statistics) {
  return guarded([&] {
    const Statistics& s = required(fit, "fit").fit.statistics();
    const RowCounts& rows = fit->fit.rows();
    const SolverReport& solver = fit->fit.solver();
    required(statistics, "statistics") = {
        .coefficients = fit->coefficients(),
        .rank = s.rank,
        .model_df = s.model_df,
        .residual_df = s.residual_df,
        .observations = s.observations,
        .rows_read = rows.read,
        .rows_incomplete = rows.incomplete,
        .rows_zero_weight = rows.zero_weight,
        .rss = s.rss,
        .tss = s.tss,
        .sigma = s.sigma,
        .rmse = s.rmse,
        .r2 = s.r2,
        .adjusted_r2 = s.adjusted_r2,
        .f = s.f,
        .log_likelihood = s.log_likelihood,
        .aic = s.aic,
        .bic = s.bic,
        .estimated_error = solver.estimated_error,
        .method = static_cast<int>(solver.method),
        .isa = static_cast<int>(solver.isa),
        .threads = solver.threads,
        .perfect_fit = s.perfect_fit,
    };
  });
}

gramian_status gramian_fit_estimates(const gramian_fit* fit, double* coefficients,
                                     double* standard_errors, double* t_values, int64_t length) {
  return guarded([&] {
    const Estimates& estimates = required(fit, "fit").fit.estimates();
    copy_out(estimates.coefficients, coefficients, length);
    copy_out(estimates.standard_errors, standard_errors, length);
    copy_out(estimates.t_values, t_values, length);
  });
}

gramian_status gramian_fit_columns(const gramian_fit* fit, int* predictors, int* levels,
                                   int64_t length) {
  return guarded([&] {
    const Design& design = required(fit, "fit").design();
    std::vector<int> terms, codes;
    for (const ModelColumn& column : fit->fit.structure().columns) {
      terms.push_back(column.term);
      codes.push_back(column.term >= 0 && design.inputs[column.term].levels ? column.choices[0]
                                                                            : -1);
    }
    copy_out(terms, predictors, length);
    copy_out(codes, levels, length);
  });
}

gramian_status gramian_fit_covariance(const gramian_fit* fit, const gramian_execution* execution,
                                      double* matrix, int64_t length) {
  return guarded([&] {
    const Execution chosen = execution_of(execution, required(fit, "fit").execution);
    required(matrix, "matrix");
    copy_out(fit->fit.covariance(chosen), matrix, length);
  });
}
