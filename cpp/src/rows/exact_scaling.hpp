#pragma once

#include <span>

#include "solve/factorization.hpp"

namespace gramian::detail {

/// The fit's scales, so that results are in its units, with shifts that exact sums can take. If
/// `chosen` has a flag for each column, the others keep the fit's shifts.
Scaling exact_scaling(Team& team, const Factorization& fit, const Source& fitted_rows,
                      std::span<const char> chosen = {});

}  // namespace gramian::detail
