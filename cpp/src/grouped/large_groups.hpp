#pragma once

#include "grouped/lanes.hpp"

namespace gramian::detail {

/// Fits few and large groups from their Gram matrices, which take one pass and no sorting. All the
/// groups then share one scale and one shift. Returns false if the groups are not so, or if that
/// would cost one of them its digits; `out` may then be partly written.
bool fit_large_groups(Team& team, const Pooled& whole, const Source& fitted_rows, Groups groups,
                      const PanelFits& out);

}  // namespace gramian::detail
