#pragma once

#include <memory>

#include "gramian/data.hpp"
#include "pack/scaling.hpp"
#include "parallel/team.hpp"

namespace gramian::detail {

/// What may be known before the rows are read for their fixed effects.
struct AbsorbingHints {
  const Source* levels = nullptr;  ///< FirstReading::levels, which saves the first pass.
  std::optional<Scaling> scaling = {};

  /// The fit is all but perfect, so that what the iteration leaves would show in its residuals.
  bool needs_every_digit = false;
};

/// The layout with its fixed effects found, so that every pass packs rows without them.
///
/// One pass notes the rows' levels and another sums the columns by level. Columns that the effects
/// all but explain take one more, since the error of a solve is relative to what it starts from.
std::shared_ptr<const Layout> absorb(Team& team, const Source& source, const Layout& planned,
                                     Missing missing, const AbsorbingHints& hints);

}  // namespace gramian::detail
