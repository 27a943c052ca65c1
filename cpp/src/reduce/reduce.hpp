#pragma once

#include <memory>

#include "parallel/team.hpp"
#include "reduce/moments.hpp"

namespace gramian::detail {

/// The design's layout, once it is known to fit in memory. May lower the team's threads to fit.
std::shared_ptr<const Layout> plan_layout(Team& team, const Design& design);

/// Reads the source once. Method::automatic is `precise` for few rows and otherwise `cholesky`.
std::shared_ptr<const Moments> reduce(Team& team, const Source& source,
                                      const std::shared_ptr<const Layout>& layout, Method method,
                                      Missing missing);

}  // namespace gramian::detail
