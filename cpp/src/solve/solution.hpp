#pragma once

#include <vector>

#include "solve/factor.hpp"

namespace gramian::detail {

/// One response's regression, in packed units.
struct Solution {
  Solution(const Factor& factor, int response);

  Index column;
  int exponent;
  std::vector<DoubleDouble> coefficients;  ///< By place.
  double rss;
  Index observations, residual_df;
  double variance;  ///< sigma^2; NaN with no degrees of freedom.
  bool perfect;
};

}  // namespace gramian::detail
