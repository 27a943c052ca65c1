// The middles of the sandwiches: sums of products of scores, over the summary's columns.
#pragma once

#include <span>

#include "robust/timeline.hpp"
#include "rows/evaluator.hpp"
#include "rows/meat.hpp"

namespace gramian::detail {

struct MeatPass {
  Team& team;
  const Fit& fit;
  const Source& source;
  bool exact;
  DominantRows& dominant;
};

/// What each row's x x' is multiplied by.
enum class RowWeight { squared_score, over_remainder, over_squared_remainder, unit_leverage };

/// Also counts the rows whose leverage is 1, if `weight` looks at leverage.
SymmetricMatrix sum_over_rows(const MeatPass& pass, RowWeight weight, Index& unit_leverage_rows);

/// Also counts the clusters that have a fitted row.
SymmetricMatrix sum_over_clusters(const MeatPass& pass, std::span<const std::int32_t> codes,
                                  Index& clusters);

/// Applied down the fitted rows, closed up.
struct Filter {
  enum Kind { moving_sum_of_scores, difference_of_rows } kind;
  Index reach;  ///< How many earlier rows an output depends on. It is the order of a difference.
};

/// The cross-products of a filter's outputs. Beyond both ends, scores are zero and rows repeat.
SymmetricMatrix sum_over_filtered_rows(const MeatPass& pass, Filter filter);

/// The integral of S S' over time, where S sums a unit's scores in a window of this length.
SymmetricMatrix sum_over_windows(const MeatPass& pass, const Timeline& line, double length);

/// Throws DataError if the fit's frequencies are too many to take each copy of a row in turn.
void require_few_copies(const Fit& fit);

}  // namespace gramian::detail
