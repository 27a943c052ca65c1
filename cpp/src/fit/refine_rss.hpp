#pragma once

#include "solve/factorization.hpp"

namespace gramian::detail {

/// Where a residual sum of squares is too small beside the response for even double-double
/// cross-products to give it ten digits, takes it from a pass over the residuals instead.
void refine_residual_squares(Team& team, Factorization& factorization, const Source& source);

}  // namespace gramian::detail
