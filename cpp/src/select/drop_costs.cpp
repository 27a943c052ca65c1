// A column's row of R^-1 is orthogonal to every other column. So the rows of a term span just what
// the model loses with it, and the cost is the square of the response's projection on them.

#include "select/drop_costs.hpp"

#include <cmath>

namespace gramian::detail {
namespace {

// Multiples of every kernel set's product tile.
constexpr Index strip_rows = 24, patch_columns = 48;

// A row that has less than this left, after the term's other rows, has lost five digits.
constexpr double least_own_share = 1e-5;

/// R^-T for the triangle from `first` on, by forward substitution.
Matrix transposed_inverse(const Kernels& kernels, const Rotated& model, Index first) {
  const Index size = model.rank - first;
  Matrix inverse(size, size);
  const auto update = [&](Index top, Index rows, Index from, Index left, Index right) {
    if (from == top) return;
    kernels.subtract_product(
        inverse.planes(top, left), model.cells.planes(first + from, first + top),
        inverse.planes(from, left), rows, round_up(right - left, max_lanes), top - from);
  };
  for (Index top = 0; top < size; top += strip_rows) {
    const Index bottom = std::min(top + strip_rows, size);
    for (Index left = 0; left < top; left += patch_columns) {
      update(top, bottom - top, left, left, std::min(left + patch_columns, top));
    }
    for (Index i = top; i < bottom; ++i) {
      update(i, 1, top, 0, i);
      double* row = inverse[i];
      row[i] = 1;
      const double scale = 1 / model.cells[first + i][first + i];
      for (Index j = 0; j <= i; ++j) row[j] *= scale;
    }
  }
  return inverse;
}

/// For a term of several columns, which are at these places in the inverse.
DropCost joint_cost(const Rotated& model, Index first, const Matrix& inverse,
                    const std::vector<double>& row_squares, const std::vector<Index>& places) {
  const Index width = std::ssize(places), top = places.front(), rows = model.rank - first - top;
  Matrix work(rows, width + 1);
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < width; ++j) work[i][j] = inverse[top + i][places[j]];
    work[i][width] = model.cells[first + top + i][model.response()];
  }
  DropCost cost{0, width};
  for (Index j = 0; j < width; ++j) {
    clear_below_diagonal(work, rows, width + 1, j);
    cost.squares += work[j][width] * work[j][width];
    cost.reliable &= std::abs(work[j][j]) > least_own_share * std::sqrt(row_squares[places[j]]);
  }
  return cost;
}

/// Marks each term that an aliased column of another term may depend on.
void doubt_replaceable(const Rotated& model, Index first, std::vector<DropCost>& costs) {
  std::vector<double> coefficients, shares;
  for (Index alias = model.rank; alias < model.end; ++alias) {
    const double tolerance = model.tolerance(alias, model.rank, coefficients);
    shares.assign(costs.size(), 0);
    for (Index j = first; j < model.rank; ++j) {
      const int term = model.columns[j].term;
      if (term == model.columns[alias].term) continue;
      if ((shares[term] += std::abs(coefficients[j])) > tolerance) costs[term].reliable = false;
    }
  }
}

}  // namespace

std::vector<DropCost> drop_costs(const Kernels& kernels, const Rotated& model, Index first,
                                 Index terms) {
  const Index size = model.rank - first;
  const Matrix inverse = transposed_inverse(kernels, model, first);
  std::vector<double> coefficients(size), row_squares(size);
  for (Index i = 0; i < size; ++i) {
    const double *row = inverse[i], effect = model.cells[first + i][model.response()];
    for (Index j = 0; j <= i; ++j) {
      coefficients[j] += row[j] * effect;
      row_squares[j] += row[j] * row[j];
    }
  }

  std::vector<DropCost> costs(terms);
  for (Index j = 0; j < size; ++j) {
    DropCost& cost = costs[model.columns[first + j].term];
    cost.squares = coefficients[j] * coefficients[j] / row_squares[j];
    ++cost.rank;
  }
  std::vector<Index> places;
  for (int term = 0; term < terms; ++term) {
    if (costs[term].rank < 2) continue;
    places.clear();
    model.find(places, first, model.rank, [&](int other) { return other == term; });
    for (Index& place : places) place -= first;
    costs[term] = joint_cost(model, first, inverse, row_squares, places);
  }
  doubt_replaceable(model, first, costs);
  return costs;
}

}  // namespace gramian::detail
