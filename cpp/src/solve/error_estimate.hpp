#pragma once

#include "solve/factorization.hpp"

namespace gramian::detail {

/// The relative error of the worst coefficient or standard error. `wide` is the solve's precision.
double estimate_error(Team& team, const Factorization& factorization, bool wide);

}  // namespace gramian::detail
