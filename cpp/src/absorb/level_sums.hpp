#pragma once

#include "pack/absorption.hpp"
#include "pack/job.hpp"
#include "pack/pass.hpp"

namespace gramian::detail {

/// Weighted sums of what the effects so far leave of the packed columns.
struct LevelSums {
  NodeTable by_node;
  std::vector<DoubleDouble> sums, squares;  ///< By column, over all the rows.
  DoubleDouble weight;
  Tally tally = {};

  auto fields() { return std::tie(by_node, sums, squares, weight, tally); }
};

struct LevelSumsJob {
  static constexpr std::string_view name = "level sums";
  std::shared_ptr<const Layout> layout;

  auto fields() { return std::tie(layout); }
  LevelSums sum(Team& team, const Source& source) const;
  void merge(LevelSums& total, LevelSums later) const;
};

/// One pass. Throws StaleDataError unless it reads the rows that `first` did, less the singletons.
LevelSums sum_by_level(Team& team, const Source& source, std::shared_ptr<const Layout> layout,
                       const Tally& first);

}  // namespace gramian::detail
