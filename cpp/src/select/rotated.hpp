#pragma once

#include <memory>
#include <span>
#include <vector>

#include "gramian/selection.hpp"
#include "numeric/matrix.hpp"
#include "solve/rank_rule.hpp"

namespace gramian::detail {

/// Rotates neighbouring rows, from the bottom up, until column j is zero below its diagonal.
/// Columns before j must be zero there already. A zero costs nothing, so this is fast near a
/// triangle.
void clear_below_diagonal(Matrix& cells, Index rows, Index columns, Index j);

/// Some of a scope's columns and then its response, in an orthonormal basis that changes as the
/// search goes. They are centred if there is an intercept, and start with norm 1.
///
/// A model is the first `end` columns. The first `rank` of those form a triangle, and the others
/// are aliased. Any after `end` only follow the rotations.
struct Rotated {
  struct Column {
    int term;
    double rounding;
    Contribution whole;  ///< With a coefficient of 1.
  };

  Matrix cells;
  Index rows = 0, allocated_rows = 0;
  std::vector<Column> columns;
  Index rank = 0, end = 0;
  double beyond_reach = 0;  ///< The response's squares in directions that no column has.

  /// What is not true of the scope is not true of a part of it, and needs no test.
  bool may_be_aliased = false, may_be_perfect = false;

  /// The scope's, with the scope kept alive; null if it would revise nothing.
  std::shared_ptr<const RankRule> rule;

  Rotated() = default;

  /// All of the scope's columns, and an empty model.
  explicit Rotated(const Fit& scope);

  Index response() const { return std::ssize(columns) - 1; }

  /// Appends to `positions` those in [first, last) whose term is wanted.
  template <class Wanted>
  void find(std::vector<Index>& positions, Index first, Index last, Wanted wanted) const {
    for (Index j = first; j < last; ++j) {
      if (wanted(columns[j].term)) positions.push_back(j);
    }
  }

  /// Becomes these columns of `from`, and its response, with an empty model.
  void take(const Rotated& from, std::span<const Index> positions, Index first_row = 0);

  /// Makes the model the first `last` columns, of which the first `kept` are a triangle already.
  void triangulate(Index kept, Index last);

  /// Forgets the rows below the triangle, once every column is in the model.
  void shrink();

  /// The RSS of the first `kept` columns, plus `extra`. Zero if rounding can explain it.
  double unexplained(Index kept, double extra = 0) const;

  /// What adding these columns to the first `kept` would give. Its rank leaves out the intercept.
  Outcome try_adding(Index kept, std::span<const Index> positions, Rotated& scratch) const;

  /// The residual norm of column j, on the first `kept` columns, that rounding can explain. Leaves
  /// the coefficients of that regression in `coefficients`.
  double tolerance(Index j, Index kept, std::vector<double>& coefficients) const;

 private:
  double squares_below(Index row, Index j) const;
  void reshape(Index row_count, Index column_count);
};

}  // namespace gramian::detail
