#pragma once

#include "solve/factor.hpp"

namespace gramian::detail {

/// The relative error of the worst coefficient or standard error. `wide` is the solve's precision.
double estimate_error(Team& team, const Factor& factor, bool wide);

}  // namespace gramian::detail
