#pragma once

#include <memory>

#include "pack/layout.hpp"
#include "parallel/team.hpp"

namespace gramian::detail {

/// Throws DataError unless the layout's p x p work fits in memory. May lower the team's threads.
void require_affordable(Team& team, const Layout& layout);

/// The design's layout before any rows have been seen, once it is known to fit in memory.
std::shared_ptr<const Layout> plan_layout(Team& team, const Design& design);

}  // namespace gramian::detail
