#pragma once

#include "solve/factorization.hpp"

namespace gramian::detail {

// A row's residual is good to this share of what the cross-products can resolve, or better.
constexpr double residual_noise_share = 0x1p-16;

/// One response's regression, in packed units.
struct Solution {
  Solution(const Factorization& factorization, int response);

  Index column;
  int exponent;
  SmallVector<DoubleDouble> coefficients;  ///< By place.
  double rss;
  Index observations, residual_df;
  double variance;  ///< sigma^2; NaN with no degrees of freedom.
  bool perfect;
};

}  // namespace gramian::detail
