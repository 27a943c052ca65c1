#pragma once

#include <memory>
#include <vector>

#include "numeric/matrix.hpp"
#include "pack/digits.hpp"
#include "pack/scaling.hpp"
#include "pack/tally.hpp"

namespace gramian::detail {

// The errors of cross-products, relative to the product of the two columns' norms. The first is
// empirical: tests/core/test_error_estimate.py checks it on every kernel set.
constexpr double rounded_sum_error = 64 * 0x1p-53;
constexpr double exact_sum_error = 0x1p-100;

/// The contents of a Summary.
struct Moments {
  std::shared_ptr<const Layout> layout;
  Scaling scaling;
  SymmetricMatrix cross;  ///< Of the summary columns, as packed.

  /// The error of cross(i, j) is about sqrt(noise[i] * noise[j]).
  SmallVector<double> noise;

  Tally tally;
  std::vector<Digits> digits;       ///< For each input; empty until the values are looked at.
  Method method = Method::precise;  ///< The least accurate of those that contributed.
  int threads = 1;

  explicit Moments(std::shared_ptr<const Layout> of);

  double scale(Index column) const { return scaling.scale[layout->packed_column(column)]; }
  double shift(Index column) const { return column < layout->dense ? scaling.shift[column] : 0; }

  /// The cross-product of two columns with their shifts put back, but still scaled.
  DoubleDouble unshifted(Index i, Index j) const;

  /// For each packed column, the unshifted sum of squares.
  SmallVector<double> packed_squares() const;

  /// Whether exact sums lose at most 10 of their 100 bits for want of shifting dense column j.
  bool is_near_zero(Index j) const;

  /// Whether some sums are finer than float64, as they are when the columns may be all but
  /// collinear.
  bool has_exact_columns() const;

  /// Sets `noise`, for cross-products just made by `method`.
  void estimate_noise();

  /// The same sums under a layout that differs only in its cells. `places` has the new summary
  /// column of each old one, or a negative number for one that is all zeros.
  Moments moved(std::shared_ptr<const Layout> to, std::span<const Index> places) const;

  void merge(Moments other);

 private:
  void make_room(const Layout& other);
  void rescale(const Scaling& to);
};

/// Throws DataError if the design has fixed effects, for work on the summary of only some rows.
void require_no_effects(const Layout& layout);

}  // namespace gramian::detail
