#include "gramian/rows.hpp"
#include "rows/evaluator.hpp"
#include "rows/model_column.hpp"

namespace gramian {

using detail::Block;
using detail::Index;

void row_statistics(const Fit& fit, const Source& fitted_rows, const RowStatistics& out,
                    const Execution& execution) {
  detail::Team team(execution);
  const bool values =
      !out.fitted.empty() || !out.residuals.empty() || !out.weighted_residuals.empty();
  const detail::RowModel model(team, fit, {.values = values, .leverage = !out.leverage.empty()});
  write_fitted_rows(
      team, model.factorization, fitted_rows, packed_as_fitted(model.factorization), [&] {
        return [&, rows = detail::Evaluator(team.kernels(), model)](const Block& block) mutable {
          rows.evaluate(block);
          const double* weights = block.precision_weights_or_keep();
          write_rows(out.fitted, block, [&](Index i) { return rows.fitted(i); });
          write_rows(out.residuals, block, [&](Index i) { return rows.residual(i); });
          write_rows(out.weighted_residuals, block,
                     [&](Index i) { return rows.residual(i) * std::sqrt(weights[i]); });
          write_rows(out.leverage, block, [&](Index i) { return rows.leverage(i); });
        };
      });
}

void model_matrix(const Fit& fit, const Source& fitted_rows, std::span<double> out,
                  const Execution& execution) {
  detail::Team team(execution);
  const detail::Factorization& factorization = fit.factorization();
  const detail::Layout& layout = *factorization.moments->layout;
  const Index rows = fit.rows().read;
  if (std::ssize(out) != rows * factorization.reported()) {
    throw std::invalid_argument("the model matrix needs room for every row of every column");
  }
  const auto write_block = [&](const Block& block) {
    for (Index column = 0, j = 0; column < factorization.reported(); ++column) {
      const auto write = [&](auto value) {
        write_rows(out.subspan(column * rows, rows), block, value);
      };
      if (j < factorization.predictors() && factorization.map.reported(j) == column) {
        detail::with_model_column(factorization, block, j++, write);
      } else {
        write([](Index) { return 0.0; });
      }
    }
  };
  const detail::Scaling unscaled(layout);
  write_fitted_rows(team, factorization, fitted_rows,
                    detail::PackingRules{layout, unscaled}.with_effects(),
                    [&] { return write_block; });
}

}  // namespace gramian
