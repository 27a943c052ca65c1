// A double-double in each lane.
#pragma once

#include "kernels/simd.hpp"

namespace gramian::detail {
namespace {

struct Wide {
  Vec high{}, low{};
};

GRAMIAN_INLINE Wide operator-(Wide a) { return {-a.high, -a.low}; }

GRAMIAN_INLINE Wide operator+(Wide a, Wide b) {
  add_pair(a.high, a.low, b.high, b.low);
  return a;
}

GRAMIAN_INLINE Wide operator-(Wide a, Wide b) { return a + -b; }

/// The low part may exceed half a unit of the high part's last place, until the next sum.
GRAMIAN_INLINE Wide operator*(Wide a, Wide b) {
  const Vec product = a.high * b.high;
  const Vec error = product_error(a.high, b.high, product);
  return {product, mul_add(a.high, b.low, mul_add(a.low, b.high, error))};
}

GRAMIAN_INLINE Wide scaled(Wide a, Vec power_of_two) {
  return {a.high * power_of_two, a.low * power_of_two};
}

GRAMIAN_INLINE Wide choose(Flags first, Wide a, Wide b) {
  return {first ? a.high : b.high, first ? a.low : b.low};
}

/// 1 / a where `wanted`, and 0 elsewhere.
GRAMIAN_INLINE Wide reciprocal(Wide a, Flags wanted) {
  const Vec guess = wanted ? 1 / a.high : Vec{};
  const Wide nearly_one = a * Wide{guess};
  return {guess, guess * ((1 - nearly_one.high) - nearly_one.low)};
}

GRAMIAN_INLINE Vec larger(Vec a, Vec b) { return a > b ? a : b; }
GRAMIAN_INLINE Vec count_of(Flags flags) { return flags ? broadcast(1) : Vec{}; }

}  // namespace
}  // namespace gramian::detail
