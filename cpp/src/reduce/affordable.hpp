#pragma once

#include <memory>

#include "pack/layout.hpp"
#include "parallel/team.hpp"

namespace gramian::detail {

/// The design's layout, once it is known to fit in memory. May lower the team's threads to fit.
std::shared_ptr<const Layout> plan_layout(Team& team, const Design& design);

}  // namespace gramian::detail
