#pragma once

#include <memory>
#include <span>
#include <vector>

#include "solve/factorization.hpp"

namespace gramian::detail {

/// For each fold, the solved summary of all the other rows; null if the fold has no rows.
/// They share one scaling, and the fit's levels: one that a training set lacks is aliased there.
std::vector<std::shared_ptr<const Factorization>> train_without_each_fold(
    Team& team, const Factorization& fit, const Source& source, std::span<const std::int32_t> folds,
    Index k);

}  // namespace gramian::detail
