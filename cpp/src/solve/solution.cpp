#include "solve/solution.hpp"

namespace gramian::detail {

Solution::Solution(const Factorization& factorization, int response) {
  const Projection& projection = factorization.triangle.responses[response];
  column = projection.column;
  exponent = factorization.exponent(column);
  coefficients = projection.coefficients;
  coefficients.resize(place_of(factorization.predictors()));
  rss = projection.residual_squares;
  observations = static_cast<Index>(factorization.moments->tally.observations);
  residual_df = std::max<Index>(
      observations - std::ssize(factorization.triangle.kept) - factorization.absorbed(), 0);
  perfect = std::sqrt(rss) <= std::max(projection.rounding, projection.noise);

  // An exact fit leaves only our own noise in the residual and in the coefficients that should be
  // zero. Left there, the ratio of the two would pass for a t statistic.
  if (std::sqrt(rss) <= projection.noise && factorization.report.method != Method::cholesky) {
    rss = 0;
    const double negligible = projection.noise * residual_noise_share;
    for (const Index k : factorization.triangle.kept) {
      DoubleDouble& coefficient = coefficients[unshifted_place_of(k, factorization.intercept())];
      if (std::abs(coefficient.high) * factorization.facts[k].norm <= negligible) coefficient = 0;
    }
  }
  variance = residual_df > 0 ? rss / static_cast<double>(residual_df) : not_a_number;
}

}  // namespace gramian::detail
