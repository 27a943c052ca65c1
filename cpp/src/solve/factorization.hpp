#pragma once

#include <cmath>
#include <memory>

#include "pack/absorption.hpp"
#include "solve/coding.hpp"
#include "solve/elimination.hpp"

namespace gramian::detail {

constexpr double promised_error = 1e-10;

/// A solved summary: what every route yields, and what every statistic is computed from.
struct Factorization {
  std::shared_ptr<const Moments> moments;
  Structure structure;
  ColumnMap map;
  SmallVector<ColumnFacts> facts;  ///< For the predictors, then the responses.
  Triangle triangle;
  SolverReport report;
  std::optional<Index> constant;  ///< The predictor that Structure::constant reports.

  /// Throws DataError if there is nothing to fit.
  Factorization(Team& team, std::shared_ptr<const Moments> summary);

  /// Codes the columns, and leaves the solve's results to be filled in.
  explicit Factorization(std::shared_ptr<const Moments> summary);

  /// The columns that are solved for, and those that a Fit reports: see ColumnMap.
  Index predictors() const { return map.predictors(); }
  Index reported() const { return std::ssize(structure.columns); }

  /// Reports the aliases and estimates the error, which waits while a column is undecided.
  void accept_verdicts(Team& team);

  /// Lists every column that is not kept as an alias, as yet of no other.
  void list_aliases();

  bool intercept() const { return moments->layout->design.intercept; }
  const Absorption* absorption() const { return moments->layout->absorption.get(); }
  Index absorbed() const { return absorption() ? absorption()->parameters : 0; }

  /// Column j's sum of squares about its mean.
  double centred_squares(Index j) const;

  RankRule rank_rule() const { return {*moments, map, moments->digits}; }

  /// Whether the rank stays in doubt until the values have been looked at.
  bool needs_digits() const;

  /// Whether the digits that the moments now have could change a solve that was made without them.
  bool depends_on_digits() const;

  /// Whether the fit has fixed effects, and residuals so small that the rounding of subtracting
  /// those would show in them.
  bool has_tiny_residuals() const;

  /// Whether the results are as accurate as their method promises.
  bool meets_tolerance() const;

  /// Column j's values are its unshifted packed values times 2^exponent(j).
  int exponent(Index j) const { return -std::ilogb(moments->scale(map.lead(j))); }
  int weight_exponent() const { return -std::ilogb(moments->scaling.weight_scale); }

 private:
  std::optional<Index> constant_column() const;
};

}  // namespace gramian::detail
