#pragma once

#include <optional>
#include <vector>

#include "solve/factorization.hpp"

namespace gramian::detail {

// The folds are the source's first key. A training set has the fit's levels: one that it lacks is
// aliased there.

/// For each fold, the fit of all the other rows; nothing if the fold has no rows. They share one
/// scaling. The fit has no fixed effects.
std::vector<std::optional<Fit>> train_without_each_fold(Team& team, const Fit& fit,
                                                        const Source& source, Index k);

/// For a fit with fixed effects, which each training set finds afresh.
Fit train_without_fold(Team& team, const Fit& fit, const Source& source, std::int32_t fold);

}  // namespace gramian::detail
