#pragma once

#include <tuple>

#include "pack/layout.hpp"

namespace gramian::detail {

/// A packed value is value * scale - shift, and a packed weight is weight * weight_scale.
///
/// Scales are powers of two, so they cost no digits; they keep squares within float64's range.
/// Shifts keep a large mean from swamping the spread. They need an intercept to absorb them.
struct Scaling {
  SmallVector<double> scale, shift;
  double weight_scale = 1;  ///< A power of four, so that its root is exact too.

  Scaling() = default;
  explicit Scaling(const Layout& layout) : scale(layout.packed(), 1), shift(layout.packed(), 0) {}

  auto fields() { return std::tie(scale, shift, weight_scale); }
  bool operator==(const Scaling&) const = default;
};

/// Whether no square can have overflowed or been lost, now or in the solve.
inline bool is_safe(double squares) { return squares > 0x1p-200 && squares < 0x1p200; }

}  // namespace gramian::detail
