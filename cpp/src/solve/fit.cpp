// Estimates and statistics. They are formed in packed units and scaled last, so that each one is
// finite if it can be, even where its square could not.

#include "gramian/fit.hpp"

#include <stdexcept>

#include "gramian/panels.hpp"
#include "solve/solution.hpp"

namespace gramian {
namespace {

using detail::Factor;
using detail::Index;
using detail::not_a_number;
using detail::Solution;

Estimates estimates_of(const Factor& factor, const Solution& solution) {
  const auto absent = [&] { return std::vector<double>(factor.reported(), not_a_number); };
  Estimates estimates{absent(), absent(), absent()};
  for (const Index k : factor.triangle.kept) {
    const Index place = detail::unshifted_place_of(k, factor.intercept());
    const double coefficient = solution.coefficients[place].rounded();
    const double error = std::sqrt(solution.variance * factor.triangle.inverse_squares[place]);
    const int exponent = solution.exponent - factor.exponent(k);
    const Index column = factor.map.reported(k);
    estimates.coefficients[column] = std::ldexp(coefficient, exponent);
    estimates.standard_errors[column] = std::ldexp(error, exponent);
    estimates.t_values[column] = coefficient / error;
  }
  return estimates;
}

Statistics summed_up(const Factor& factor, const Solution& solution) {
  const Index rank = std::ssize(factor.triangle.kept);
  // Summed from the effects, not as tss - rss, so that a tiny R^2 keeps its digits.
  double explained = 0;
  for (Index i = factor.intercept(); i < rank; ++i) {
    explained += std::pow(factor.triangle.upper[factor.triangle.kept[i]][solution.column], 2);
  }
  const detail::ColumnFacts& response = factor.facts[solution.column];
  double within_r2 = not_a_number;
  if (factor.absorption()) {
    const double within = explained + solution.rss;
    if (within > response.rounding * response.rounding) within_r2 = explained / within;
    explained += std::max(response.spread - within, 0.0);
  }
  double total = response.spread;
  if (factor.constant) {
    total = factor.centred_squares(solution.column);
    // Without a shift, a constant response leaves noise where it should leave nothing.
    if (std::sqrt(total) <= response.noise) total = 0;
    explained = std::max(total - solution.rss, 0.0);
  }
  const double rmse = std::sqrt(solution.rss / factor.moments->cross(0, 0).high);
  const int root_exponent = solution.exponent + factor.weight_exponent() / 2;
  Statistics statistics = statistics_of({.rss = solution.rss,
                                         .explained = explained,
                                         .total = total,
                                         .rmse = std::ldexp(rmse, solution.exponent),
                                         .log_weights = factor.moments->tally.log_weights.rounded(),
                                         .observations = solution.observations,
                                         .rank = static_cast<std::int32_t>(rank),
                                         .root_exponent = static_cast<std::int16_t>(root_exponent),
                                         .perfect = solution.perfect},
                                        factor.intercept() || factor.constant, factor.absorbed());
  statistics.within_r2 = within_r2;
  return statistics;
}

/// (X'WX)^-1 in packed units, times factor * 2^exponent, with the columns' scales undone.
std::vector<double> scaled_inverse(detail::Team& team, const Factor& factor, double multiplier,
                                   int exponent) {
  const Index p = factor.reported();
  const detail::Matrix negated = negated_gram_inverse(team, factor.triangle, factor.predictors());
  std::vector<double> matrix(p * p, not_a_number);
  std::vector<int> exponents;
  for (Index j = 0; j < factor.predictors(); ++j) exponents.push_back(factor.exponent(j));
  for (const Index i : factor.triangle.kept) {
    const double* row = negated[detail::unshifted_place_of(i, factor.intercept())];
    for (const Index j : factor.triangle.kept) {
      if (j > i) break;
      const double entry = 0 - row[detail::unshifted_place_of(j, factor.intercept())] * multiplier;
      const Index a = factor.map.reported(i), b = factor.map.reported(j);
      matrix[a * p + b] = matrix[b * p + a] =
          std::ldexp(entry, exponent - exponents[i] - exponents[j]);
    }
  }
  return matrix;
}

double cross_product(const Factor& factor, Index i, Index j) {
  const auto unshifted = [&](Index a, Index b) { return factor.moments->unshifted(a, b); };
  return std::ldexp(factor.map.product(i, j, unshifted).rounded(),
                    factor.exponent(i) + factor.exponent(j) + factor.weight_exponent());
}

/// R's entry for kept column k and column j, with j's shift and scale undone.
double factor_entry(const Factor& factor, Index k, Index j) {
  if (j < k) return 0;
  const double* row = factor.triangle.upper[k];
  const double entry = k == 0 ? row[j] + row[0] * factor.facts[j].shift : row[j];
  return std::ldexp(entry, factor.exponent(j) + factor.weight_exponent() / 2);
}

/// Appends a value for each reported column: that of a solved one, and otherwise 0.
template <class Value>
void append_columns(const Factor& factor, std::vector<double>& values, Value value) {
  const Index first = std::ssize(values);
  values.resize(first + factor.reported());
  for (Index j = 0; j < factor.predictors(); ++j) values[first + factor.map.reported(j)] = value(j);
}

}  // namespace

Fit::Fit(std::shared_ptr<const Factor> factor, int response)
    : factor_(std::move(factor)), response_(response) {
  const detail::CallScope scope;
  const Solution solution(*factor_, response);
  estimates_ = estimates_of(*factor_, solution);
  statistics_ = summed_up(*factor_, solution);
}

const Structure& Fit::structure() const { return factor_->structure; }
const SolverReport& Fit::solver() const { return factor_->report; }
const RowCounts& Fit::rows() const { return factor_->moments->tally.rows; }

std::vector<double> Fit::covariance(const Execution& execution) const {
  detail::Team team(execution);
  const Solution solution(*factor_, response_);
  return scaled_inverse(team, *factor_, solution.variance, 2 * solution.exponent);
}

std::vector<double> Fit::xtx_inverse(const Execution& execution) const {
  detail::Team team(execution);
  return scaled_inverse(team, *factor_, 1, -factor_->weight_exponent());
}

std::vector<double> Fit::xtx() const {
  const detail::CallScope scope;
  const Index p = factor_->reported();
  std::vector<double> matrix(p * p);
  for (Index i = 0; i < factor_->predictors(); ++i) {
    for (Index j = i; j < factor_->predictors(); ++j) {
      const Index a = factor_->map.reported(i), b = factor_->map.reported(j);
      matrix[a * p + b] = matrix[b * p + a] = cross_product(*factor_, i, j);
    }
  }
  return matrix;
}

std::vector<double> Fit::xty() const {
  const detail::CallScope scope;
  const Index response = factor_->predictors() + response_;
  std::vector<double> vector;
  append_columns(*factor_, vector, [&](Index j) { return cross_product(*factor_, j, response); });
  return vector;
}

std::vector<double> Fit::triangular_factor() const {
  const detail::CallScope scope;
  std::vector<double> matrix;
  for (const Index k : factor_->triangle.kept) {
    append_columns(*factor_, matrix, [&](Index j) { return factor_entry(*factor_, k, j); });
  }
  return matrix;
}

std::vector<double> Fit::effects() const {
  const detail::CallScope scope;
  std::vector<double> vector;
  for (const Index k : factor_->triangle.kept) {
    vector.push_back(factor_entry(*factor_, k, factor_->predictors() + response_));
  }
  return vector;
}

std::vector<double> Fit::inverse_factor() const {
  const detail::CallScope scope;
  const std::span<const Index> kept = factor_->triangle.kept;
  const Index rank = std::ssize(kept);
  std::vector<double> matrix(factor_->reported() * rank);
  for (Index i = 0; i < rank; ++i) {
    const Index place = detail::unshifted_place_of(kept[i], factor_->intercept());
    const int exponent = -factor_->exponent(kept[i]) - factor_->weight_exponent() / 2;
    for (Index k = i; k < rank; ++k) {
      matrix[factor_->map.reported(kept[i]) * rank + k] =
          std::ldexp(factor_->triangle.inverse[kept[k]][place], exponent);
    }
  }
  return matrix;
}

std::vector<double> Fit::roundings() const {
  const detail::CallScope scope;
  std::vector<double> vector;
  append_columns(*factor_, vector, [&](Index j) {
    return std::ldexp(factor_->facts[j].rounding,
                      factor_->exponent(j) + factor_->weight_exponent() / 2);
  });
  return vector;
}

int Fit::responses() const { return static_cast<int>(factor_->triangle.responses.size()); }

Fit Fit::for_response(int response) const {
  if (response < 0 || response >= responses()) throw std::invalid_argument("no such response");
  return {factor_, response};
}

Summary Fit::summary() const { return Summary(factor_->moments); }

}  // namespace gramian
