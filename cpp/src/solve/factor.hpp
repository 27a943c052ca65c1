#pragma once

#include <cmath>
#include <memory>

#include "pack/absorption.hpp"
#include "solve/coding.hpp"
#include "solve/elimination.hpp"

namespace gramian::detail {

constexpr double promised_error = 1e-10;

/// A solved summary: what every route yields, and what every statistic is computed from.
struct Factor {
  std::shared_ptr<const Moments> moments;
  Structure structure;
  ColumnMap map;
  SmallVector<ColumnFacts> facts;  ///< For the predictors, then the responses.
  Triangle triangle;
  SolverReport report;

  /// Throws DataError if there is nothing to fit.
  Factor(Team& team, std::shared_ptr<const Moments> summary);

  /// Codes the columns, and leaves the solve's results to be filled in.
  explicit Factor(std::shared_ptr<const Moments> summary);

  Index predictors() const { return std::ssize(structure.columns); }
  bool intercept() const { return moments->layout->design.intercept; }
  const Absorption* absorption() const { return moments->layout->absorption.get(); }
  Index absorbed() const { return absorption() ? absorption()->parameters() : 0; }

  /// The share of column j's norm by which storing its values may have moved it.
  double rounding_share(Index j) const;

  /// Whether the results are as accurate as their method promises.
  bool delivers() const;

  /// Column j's values are its unshifted packed values times 2^exponent(j).
  int exponent(Index j) const { return -std::ilogb(moments->scale(map.lead(j))); }
  int weight_exponent() const { return -std::ilogb(moments->scaling.weight_scale); }
};

}  // namespace gramian::detail
