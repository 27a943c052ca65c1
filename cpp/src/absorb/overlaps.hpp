// What the dummies of absorbed factors have in common, which decides their degrees of freedom.
#pragma once

#include <cstdint>
#include <vector>

#include "pack/absorption.hpp"

namespace gramian::detail {

/// Where pair (f, g) of factors stands among all the pairs, for f > g.
inline Index place_of_pair(Index f, Index g) { return f * (f - 1) / 2 + g; }

/// Fills in Absorption::overlaps and the count of parameters. `references` has the result of
/// Incidence::references for each pair.
void find_overlaps(const std::vector<std::vector<std::int32_t>>& references,
                   Absorption& absorption);

}  // namespace gramian::detail
