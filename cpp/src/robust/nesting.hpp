#pragma once

#include <span>

#include "parallel/team.hpp"
#include "solve/factorization.hpp"

namespace gramian::detail {

/// How many of the effects' parameters clustered errors do not count, by fixest's rule: all but one
/// of those of the factors whose every level lies within one cluster of some way. Takes a pass.
Index nested_parameters(Team& team, const Factorization& factorization, const Source& source,
                        std::span<const std::span<const std::int32_t>> clusters);

}  // namespace gramian::detail
