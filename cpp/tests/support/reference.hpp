// Least squares by the textbook, in long double. It shares no code with the library, and is for
// well-conditioned designs of full rank whose factors have rows in every level.
#pragma once

#include <functional>

#include "support/sample.hpp"

namespace test {

/// The library's promise.
constexpr double ten_digits = 1e-10;

using Real = long double;
using Reals = std::vector<Real>;

Real dot(const Reals& a, const Reals& b);

struct Reference {
  /// Rows that are `held_out` get values like any other, but are not fitted.
  explicit Reference(const Sample& sample, const std::function<bool(Index)>& held_out = {});

  Index p() const { return std::ssize(coefficients); }
  Real variance() const { return rss / (observations - p()); }
  Real residual(Index row) const { return y[row] - dot(x[row], coefficients); }
  Reals inverse_times(const Reals& vector) const;

  /// x'(X'WX)^-1 x.
  Real unscaled_variance(Index row) const { return dot(x[row], inverse_times(x[row])); }

  Reals standard_errors() const;

  /// value(row) for each row that is complete and has weight, and NaN for the others.
  Reals per_row(const std::function<Real(Index)>& value) const;

  std::vector<Reals> x;  ///< By rows.
  Reals y, offsets;      ///< The offsets are already taken from y.
  Reals weights;         ///< Times the frequencies; 0 for an incomplete row.
  Reals xtx, inverse;    ///< p x p.
  Reals coefficients;
  Real rss = 0, observations = 0;
};

/// Judges each coefficient against the larger of itself and sqrt(n) times its standard error.
void check_fit(const gramian::Fit& fit, const Reference& expected, double tolerance = ten_digits);

/// Judges entry (i, j) against the root of the product of (i, i) and (j, j).
void check_covariance(const Doubles& actual, const Reals& expected);

}  // namespace test
