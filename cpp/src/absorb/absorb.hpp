#pragma once

#include <memory>

#include "gramian/data.hpp"
#include "pack/layout.hpp"
#include "parallel/team.hpp"

namespace gramian::detail {

/// The layout with its fixed effects found, so that every pass packs rows without them.
///
/// One pass notes the rows' levels and another sums the columns by level. Columns that the effects
/// all but explain take one more, since the error of a solve is relative to what it starts from.
std::shared_ptr<const Layout> absorb(Team& team, const Source& source, const Layout& planned,
                                     Missing missing);

}  // namespace gramian::detail
