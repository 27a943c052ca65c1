#pragma once

#include "solve/factorization.hpp"

namespace gramian::detail {

/// Sets the negative eigenvalues of the coefficients' covariance to 0, as Cameron, Gelbach and
/// Miller (2011) propose, and says how many there were. That is done in the caller's units, as in
/// fixest. Both matrices are over the kept columns, in packed units, and both are changed alike.
Index clip_negative_eigenvalues(Team& team, const Factorization& factorization,
                                WideMatrix& of_effects, WideMatrix& of_coefficients);

}  // namespace gramian::detail
