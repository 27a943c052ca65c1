// Most cells of a large interaction are often empty, as when counties are crossed with states.
// Finding the others first keeps all p x p work to the cells that have rows.
#pragma once

#include <memory>

#include "pack/pass.hpp"

namespace gramian::detail {

/// The layout with room for the cells of these rows too. Reads only the crossed factors.
std::shared_ptr<const Layout> with_cells_of(Team& team, const RowRange& range,
                                            std::shared_ptr<const Layout> layout);

/// The layout of one design with room for the cells of both.
std::shared_ptr<const Layout> with_cells_of(const Layout& other,
                                            std::shared_ptr<const Layout> layout);

}  // namespace gramian::detail
