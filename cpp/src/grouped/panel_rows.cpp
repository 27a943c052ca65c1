// Fitted values, residuals and predictions, where each row has coefficients of its own.

#include <stdexcept>
#include <utility>

#include "grouped/lanes.hpp"
#include "rows/model_column.hpp"
#include "rows/row_pass.hpp"

namespace gramian {
namespace detail {
namespace {

// What rounding may leave of a constraint's terms in a row far from those that were fitted.
constexpr double constraint_rounding = 0x1p-44;

struct RowWriter {
  const Factorization& pooled;
  const PanelFits& fits;
  std::span<const std::int32_t> fit_of_row;
  RowValue wanted;
  std::span<double> out;
  Matrix rows{row_block_rows, pooled.predictors()};
  Index unpredictable = 0;

  void add(const Block& block) {
    for (Index j = 0; j < pooled.predictors(); ++j) {
      with_model_column(pooled, block, j, [&](auto value) {
        for (Index i = 0; i < block.rows; ++i) rows[i][j] = value(i);
      });
    }
    write_rows(out, block, [&](Index i) { return value_of(block, i); });
  }

  Index finish() { return std::exchange(unpredictable, 0); }

  double value_of(const Block& block, Index i) {
    const Index row = block.first_row + i, p = pooled.reported();
    const Index fit = fit_of_row.empty() ? row : fit_of_row[row];
    if (block.keep[i] == 0 || fit < 0 || fits.sums[fit].rank == FitSums::not_fitted) {
      return not_a_number;
    }
    const bool has_aliases = fits.sums[fit].rank < p;
    if (wanted == RowValue::prediction && has_aliases && !is_estimable(block, i, fit)) {
      ++unpredictable;
      return not_a_number;
    }
    DoubleDouble sum = fits.sums[fit].intercept_correction;
    const double* coefficients = basic_coefficients_of(fits, fit, pooled);
    for (Index j = 0; j < pooled.predictors(); ++j) {
      const double coefficient = coefficients[pooled.map.reported(j)];
      if (std::isnan(coefficient)) continue;
      const double product = coefficient * rows[i][j];
      // Without FMA, the error of a product of factors beyond 1e300 overflows.
      const double error = product_error(coefficient, rows[i][j], product);
      sum += {product, std::isfinite(error) ? error : 0};
    }
    if (wanted == RowValue::residual) {
      return (block.column(pooled.moments->layout->first_response)[i] - sum).rounded();
    }
    return (block.offset ? sum + block.offset[i] : sum).rounded();
  }

  bool is_estimable(const Block& block, Index i, Index fit) const {
    const std::vector<CellGroup>& groups = pooled.moments->layout->groups;
    for (std::size_t g = 0; g < groups.size(); ++g) {
      if (groups[g].is_spare(block.cells[g][i])) return false;
    }
    const double *row = rows[i], *constraints = &fits.constraints[fit * pooled.reported()];
    double departure = 0, size = 0;
    for (Index j = 0; j < pooled.predictors(); ++j) {
      const double term = row[j] == 0 ? 0 : constraints[pooled.map.reported(j)] * row[j];
      departure += term;
      size += std::abs(term);
    }
    return std::isfinite(size) && std::abs(departure) <= 1 + constraint_rounding * size;
  }
};

}  // namespace
}  // namespace detail

std::int64_t panel_rows(const Fit& pooled, const Source& rows, const PanelFits& fits,
                        std::span<const std::int32_t> fit_of_row, RowValue value,
                        std::span<double> out, const Execution& execution) {
  using namespace detail;
  const Factorization& factorization = pooled.factorization();
  const Index count = std::ssize(fits.sums);
  require_room(fits, count, factorization);
  if (fit_of_row.empty() ? std::ssize(out) > count
                         : out.size() != fit_of_row.size() || code_count(fit_of_row) > count) {
    throw std::invalid_argument("each row needs one of the fits");
  }
  Team team(execution);
  const Layout& layout = *factorization.moments->layout;
  record_shape(factorization);
  const Scaling unscaled(layout);
  Index unpredictable = 0;
  const auto make_writer = [&] { return RowWriter{factorization, fits, fit_of_row, value, out}; };
  const auto add = [&](Index more) { unpredictable += more; };
  if (value == RowValue::prediction) {
    pass_over(team, rows, {layout, unscaled, Missing::drop, Reading::predictors}, {row_block_rows},
              make_writer, add);
  } else {
    pass_over_fitted_rows(team, factorization, rows, {layout, unscaled}, {row_block_rows},
                          make_writer, add);
  }
  return unpredictable;
}

}  // namespace gramian
