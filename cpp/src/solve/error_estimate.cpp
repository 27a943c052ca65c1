// With the error of G taken as N E N, for the diagonal N of the columns' noise and E of norm about
// 1, a coefficient moves by at most |N G^-1 e_j| |N (c, -1)|, its variance by the square of the
// first, and the residual sum of squares by the square of the second.

#include "solve/error_estimate.hpp"

namespace gramian::detail {
namespace {

/// By place: |N G^-1 e_j|^2.
using Sensitivities = SmallVector<double>;

// Below this, inverting G costs too little to be worth avoiding.
constexpr Index fewest_columns_to_bound = 48;

Sensitivities exact_sensitivities(Team& team, const Factorization& factorization,
                                  const SmallVector<double>& noise) {
  const Matrix inverse =
      negated_gram_inverse(team, factorization.triangle, factorization.predictors());
  Sensitivities sensitivity(noise.size());
  for (Index i = 0; i < std::ssize(noise); ++i) {
    const double* row = inverse[i];
    for (Index k = 0; k < i; ++k) sensitivity[k] += std::pow(row[k] * noise[i], 2);
    for (Index k = 0; k <= i; ++k) sensitivity[i] += std::pow(row[k] * noise[k], 2);
  }
  return sensitivity;
}

/// From the diagonal of G^-1 alone, since no entry exceeds the root of its two diagonal ones.
Sensitivities largest_sensitivities(const Factorization& factorization,
                                    const SmallVector<double>& noise) {
  Sensitivities sensitivity = factorization.triangle.inverse_squares;
  double trace = 0;
  for (Index k = 0; k < std::ssize(noise); ++k) trace += noise[k] * noise[k] * sensitivity[k];
  for (double& value : sensitivity) value *= trace;
  return sensitivity;
}

double worst_error(const Factorization& factorization, const Sensitivities& sensitivity,
                   bool wide) {
  const Triangle& triangle = factorization.triangle;
  const bool saturated = std::ssize(triangle.kept) == factorization.moments->tally.rows.used();
  double worst = 0;
  const auto consider = [&](double error, double size) {
    if (error != 0) worst = std::max(worst, size > 0 && error > 0 ? error / size : HUGE_VAL);
  };
  for (const Projection& response : triangle.responses) {
    const ColumnFacts& facts = factorization.facts[response.column];
    double rss_error = facts.noise * facts.noise, shifts = std::abs(facts.shift);
    for (const Index k : triangle.kept) {
      const double coefficient = response.coefficients[place_of(k)].high;
      rss_error += std::pow(coefficient * factorization.facts[k].noise, 2);
      shifts += std::abs(coefficient * factorization.facts[k].shift);
    }
    const double rss = response.residual_squares;
    for (const Index k : triangle.kept) {
      const Index place = unshifted_place_of(k, factorization.intercept());
      const double variance = triangle.inverse_squares[place];
      const double unshifting_error = place == 0 && !wide ? rounded_sum_error * shifts : 0;
      consider(std::sqrt(sensitivity[place] * rss_error) + unshifting_error,
               std::max(std::abs(response.coefficients[place].high), std::sqrt(rss * variance)));
      consider(sensitivity[place] / variance * rss + (saturated ? 0 : rss_error), 2 * rss);
    }
  }
  return worst;
}

}  // namespace

double estimate_error(Team& team, const Factorization& factorization, bool wide) {
  SmallVector<double> noise(place_of(factorization.predictors()));
  for (const Index k : factorization.triangle.kept)
    noise[place_of(k)] = factorization.facts[k].noise;
  if (factorization.predictors() >= fewest_columns_to_bound) {
    const double bound =
        worst_error(factorization, largest_sensitivities(factorization, noise), wide);
    if (bound <= promised_error) return bound;
  }
  return worst_error(factorization, exact_sensitivities(team, factorization, noise), wide);
}

}  // namespace gramian::detail
