#pragma once

#include "reduce/gram.hpp"

namespace gramian::detail {

/// The sums of one run, for when there are more threads than runs. They are those that one thread
/// would get, to the bit. The run's tally joins `total`.
GramSums reduce_in_rounds(Team& team, const RowRange& range, const PackingRules& rules,
                          const GramPlan& plan, const Cuts& cuts, Index run, Tally& total);

}  // namespace gramian::detail
