// Cholesky factorisation that inverts as it goes and decides rank in the columns' order.
//
// Row operations turn [G | I] into [R | R^-T]. When column j's turn comes, its row on the right
// holds minus the coefficients of its regression on the kept earlier columns, and its diagonal on
// the left holds the residual sum of squares. That is what the rank rule needs; and for a
// response, which is never kept, it is the fit.
#pragma once

#include <optional>
#include <vector>

#include "numeric/matrix.hpp"
#include "parallel/team.hpp"
#include "solve/rank_rule.hpp"

namespace gramian::detail {

// R's lm drops a column that has less than this share of its norm left.
constexpr double r_tolerance = 1e-7;

/// What is known of a column besides its cross-products, in packed units.
struct ColumnFacts {
  double shift;
  double norm;      ///< With the shift put back.
  double raw_norm;  ///< With any fixed effects put back too.
  double typical;   ///< The root mean square of that, in the caller's units.
  double spread;    ///< The sum of squares about the mean, or without an intercept about zero.
  double rounding;  ///< How far storing its values may have moved it.
  double noise;     ///< The error of a cross-product is about the two columns' noise multiplied.
};

struct NormalEquations {
  WideMatrix gram;  ///< The upper triangle, predictors first. Its precision is the solve's.
  std::span<const ColumnFacts> columns;
  const RankRule& rule;
  Index predictors;
  Index rows;  ///< Which bound the rank.
  bool intercept;
  bool exact;  ///< Fine enough to decide every column's fate.
};

/// Vectors over the predictors have the shifted column j in place j + 1. Place 0 follows the
/// intercept of the columns as they were given.
inline Index place_of(Index column) { return column + 1; }
inline Index unshifted_place_of(Index column, bool intercept) {
  return intercept && column == 0 ? 0 : place_of(column);
}

/// The regression of a column that is not kept.
struct Projection {
  Index column;
  SmallVector<DoubleDouble> coefficients;  ///< By place; any beyond the end are zero.
  double residual_squares;
  double rounding;  ///< The residual norm that the rounding of the inputs can explain.
  double noise;     ///< The residual norm that the error of the cross-products can hide.
  std::vector<int> depends_on = {};
};

struct Triangle {
  Matrix upper;    ///< R, with a zero row for each aliased column. Read above the diagonal only.
  Matrix inverse;  ///< Row k is column k of R^-1, by place.
  SmallVector<double> inverse_squares;  ///< By place: the diagonal of G^-1.
  SmallVector<Index> kept;
  std::vector<int> nearly_aliased;
  std::vector<Projection> aliases, responses;

  /// The first column that inexact equations could not tell whether to keep. Such are set aside.
  std::optional<Index> undecided;

  /// Whether some column has so little left that the digits of the values could decide its fate.
  bool is_doubtful = false;
};

/// Calls work(top, bottom) for strips of a square matrix's rows, on threads if it is large.
template <class Work>
void for_each_strip(Team& team, Index size, Work work) {
  constexpr Index strip = 64, least_parallel_size = 3 * strip;
  if (size < least_parallel_size) return work(0, size);
  team.for_each(ceil_div(size, strip), true,
                [&](Index task) { work(task * strip, std::min((task + 1) * strip, size)); });
}

Triangle eliminate(Team& team, NormalEquations& equations);

/// The lower triangle of minus G^-1, by place.
Matrix negated_gram_inverse(Team& team, const Triangle& triangle, Index predictors);

}  // namespace gramian::detail
