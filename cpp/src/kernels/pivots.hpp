// What an elimination does to the row whose turn it is.
#pragma once

#include "kernels/simd.hpp"

namespace gramian::detail {
namespace {

GRAMIAN_INLINE void scale_row(Planes row, Vec by_high, Vec by_low, Index width) {
  for (Index j = 0; j < width; j += lanes) {
    const Vec value = load(row.high + j);
    Vec high = value * by_high, low = product_error(value, by_high, high);
    if (row.low) low = mul_add(load(row.low + j), by_high, low);
    low = mul_add(value, by_low, low);
    renormalize(high, low);
    store(row.high + j, high);
    if (row.low) store(row.low + j, low);
  }
}

void normalize_rows(double high, double low, const Planes& left, Index left_width,
                    const Planes& right, Index right_width, double* squares) {
  // A Newton step from the float64 value of 1 / root, with its second-order term.
  double guess = 1 / __builtin_sqrt(high);
  const double square = guess * guess;
  const double nearly_one = high * square;
  const double rest = high * detail::product_error(guess, guess, square) + low * square;
  const double shortfall =
      ((1 - nearly_one) - detail::product_error(high, square, nearly_one)) - rest;
  double correction = guess * shortfall * (0.5 + 0.375 * shortfall);
  renormalize(guess, correction);
  scale_row(left, broadcast(guess), broadcast(correction), left_width);
  scale_row(right, broadcast(guess), broadcast(correction), right_width);
  for (Index j = 0; j < right_width; j += lanes) {
    store(squares + j, load(squares + j) + load(right.high + j) * load(right.high + j));
  }
}

TwoSums absolute_dots(const double* row, const double* a, const double* b, Index width) {
  Vec sums[2] = {};
  for (Index j = 0; j < width; j += lanes) {
    sums[0] += magnitude(load(row + j)) * load(a + j);
    sums[1] += magnitude(load(row + j)) * load(b + j);
  }
  const Vec totals = lane_sums<0>(sums);
  return {totals[0], totals[1]};
}

}  // namespace
}  // namespace gramian::detail
