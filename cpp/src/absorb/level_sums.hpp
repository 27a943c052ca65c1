#pragma once

#include "pack/absorption.hpp"
#include "pack/pass.hpp"

namespace gramian::detail {

/// Weighted sums of what the effects so far leave of the packed columns.
struct LevelSums {
  NodeTable by_node;
  std::vector<DoubleDouble> sums, squares;  ///< By column, over all the rows.
  DoubleDouble weight;
};

/// One pass. Throws StaleDataError unless it reads the rows that `first` did.
LevelSums sum_by_level(Team& team, const Source& source, const Layout& layout, const Tally& first);

}  // namespace gramian::detail
