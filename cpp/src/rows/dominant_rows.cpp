#include "rows/dominant_rows.hpp"

#include "rows/evaluator.hpp"

namespace gramian::detail {
namespace {

/// The regression of one row's indicator on the model.
struct Indicator {
  LinearMap fitted;
  double level_effect;
  double least_norm;  ///< Of residuals that are more than rounding and the solve's error.
};

/// How far, in the model's own norm, the solve may put the projection of a unit vector.
double projection_error(const Factorization& factorization) {
  double inflation = 0, error = 0;
  for (const Index k : factorization.triangle.kept) {
    const double inverse = factorization.triangle.inverse_squares[place_of(k)];
    inflation += factorization.map.product(k, k, factorization.moments->cross).high * inverse;
    error += std::pow(factorization.facts[k].noise, 2) * inverse;
  }
  return rounded_sum_error * std::sqrt(inflation) + error;
}

Indicator regress_indicator(const Factorization& factorization, const DominantRow& row,
                            double solve_error) {
  const std::span<const Index> kept = factorization.triangle.kept;
  std::vector<DoubleDouble> coefficients(place_of(factorization.predictors()));
  for (std::size_t k = 0; k < kept.size(); ++k) {
    const double* column = factorization.triangle.inverse[kept[k]];
    double effect = 0;
    for (std::size_t i = 0; i <= k; ++i) effect += column[place_of(kept[i])] * row.values[i];
    for (std::size_t i = 0; i <= k; ++i) {
      coefficients[place_of(kept[i])].high += column[place_of(kept[i])] * effect * row.weight;
    }
  }
  double least_norm = solve_error * std::sqrt(row.weight);
  for (const Index k : kept) {
    least_norm += std::abs(coefficients[place_of(k)].high) * factorization.facts[k].rounding;
  }
  const Absorption* absorption = factorization.absorption();
  return {{factorization, coefficients},
          absorption ? row.weight * absorption->variances[row.level] : 0,
          least_norm};
}

/// Weighted sums of r^2, r e and (e - r d)^2, where d is the row's residual when it is left out.
struct Sums {
  DoubleDouble squares, products, deleted;
};

struct IndicatorSummer {
  const Kernels& kernels;
  std::span<const DominantRow* const> rows;
  std::span<const Indicator> indicators;
  Evaluator own;
  Matrix work{2, row_block_rows};
  std::vector<Sums> run = std::vector<Sums>(rows.size());

  void add(const Block& block) {
    own.evaluate(block);
    const double* weights = block.weights_or_keep();
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const DominantRow& row = *rows[k];
      double *high = work[0], *low = work[1];
      indicators[k].fitted.apply(kernels, block, high, low);
      for (Index i = 0; !block.levels.empty() && i < block.rows; ++i) {
        if (block.levels[0][i] == row.level) low[i] += indicators[k].level_effect;
      }
      const double left_out = row.remainder > 0 ? row.residual / row.remainder : 0;
      double squares = 0, products = 0, deleted = 0;
      for (Index i = 0; i < block.rows; ++i) {
        if (block.keep[i] == 0) continue;
        const double e = own.packed_residual(i), r = -high[i] - low[i];
        double weight = weights[i];
        if (block.first_row + i == row.row) {
          const double at_row = (1 - high[i]) - low[i];
          squares += row.weight * at_row * at_row;
          products += row.weight * at_row * e;
          weight -= row.weight;
        }
        squares += weight * r * r;
        products += weight * r * e;
        deleted += weight * (e - r * left_out) * (e - r * left_out);
      }
      run[k] = {run[k].squares + squares, run[k].products + products, run[k].deleted + deleted};
    }
  }

  std::vector<Sums> finish() { return std::exchange(run, std::vector<Sums>(rows.size())); }
};

/// Calls take(row, its indicator, its sums) for each of these rows, after one pass.
template <class Take>
void sum_indicators(Team& team, const Fit& fit, const Source& source,
                    std::span<DominantRow* const> rows, Take take) {
  if (rows.empty()) return;
  const RowModel model(fit, {});
  const double solve_error = projection_error(model.factorization);
  std::vector<Indicator> indicators;
  for (const DominantRow* row : rows) {
    team.checkpoint();
    indicators.push_back(regress_indicator(model.factorization, *row, solve_error));
  }
  std::vector<Sums> total(rows.size());
  pass_over_fitted_rows(
      team, model.factorization, source, packed_as_fitted(model.factorization), {row_block_rows},
      [&] { return IndicatorSummer{team.kernels(), rows, indicators, {team.kernels(), model}}; },
      [&](const std::vector<Sums>& run) {
        for (std::size_t k = 0; k < run.size(); ++k) {
          total[k].squares += run[k].squares;
          total[k].products += run[k].products;
          total[k].deleted += run[k].deleted;
        }
      });
  for (std::size_t k = 0; k < rows.size(); ++k) take(*rows[k], indicators[k], total[k]);
}

}  // namespace

void DominantRows::note(DominantRow row) {
  const std::lock_guard lock(mutex_);
  rows_.push_back(std::move(row));
}

std::span<const DominantRow> DominantRows::in(const Block& block) const {
  const auto from = [&](Index row) {
    return std::ranges::lower_bound(rows_, row, {}, &DominantRow::row);
  };
  return {from(block.first_row), from(block.first_row + block.rows)};
}

bool DominantRows::refine(Team& team, const Fit& fit, const Source& fitted_rows) {
  are_refined_ = true;
  std::ranges::sort(rows_, {}, &DominantRow::row);
  std::vector<DominantRow*> chosen;
  for (DominantRow& row : rows_) chosen.push_back(&row);
  bool has_changed = false;
  sum_indicators(team, fit, fitted_rows, chosen,
                 [&](DominantRow& row, const Indicator& indicator, const Sums& sums) {
                   const bool is_alone = std::sqrt(sums.squares.high) <= indicator.least_norm;
                   has_changed |= !is_alone || row.remainder != 0;
                   row.remainder = is_alone ? 0 : sums.squares.high / row.weight;
                   row.residual = is_alone ? 0 : sums.products.high / row.weight;
                 });

  const double rss = Solution(fit.factorization(), fit.response()).rss;
  std::erase_if(chosen, [&](DominantRow* row) {
    return row->weight * row->residual * row->residual <= rss / 2 * row->remainder;
  });
  sum_indicators(team, fit, fitted_rows, chosen,
                 [](DominantRow& row, const Indicator&, const Sums& sums) {
                   row.rss_without = sums.deleted.high;
                 });
  return has_changed;
}

}  // namespace gramian::detail
