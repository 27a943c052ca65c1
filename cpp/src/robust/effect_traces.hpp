#pragma once

#include "robust/meats.hpp"

namespace gramian::detail {

/// With A the matrix of the Durbin-Watson statistic and Q an orthonormal basis of the design.
struct Traces {
  double first = 0;    ///< tr Q'AQ
  double second = 0;   ///< tr Q'A^2Q
  double squared = 0;  ///< tr (Q'AQ)^2
  bool are_sampled = false;
};

/// What the fixed effects add to the traces of the columns less their effects.
Traces traces_of_effects(const MeatPass& pass);

}  // namespace gramian::detail
