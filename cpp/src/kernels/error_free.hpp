// Sums and products with their rounding errors, for doubles and for vectors of them.
//
// The kernels include this too, so everything has internal linkage: see kernels/kernel_set.cpp.
// The compiler must not contract or reorder these expressions.
#pragma once

namespace gramian::detail {

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
static constexpr bool has_fused_multiply_add = true;
#else
static constexpr bool has_fused_multiply_add = false;
#endif

/// a + b, and what its rounding lost (Knuth).
template <class T>
static inline T two_sum(T a, T b, T& error) {
  const T sum = a + b;
  const T from_b = sum - a;
  error = (a - (sum - from_b)) + (b - from_b);
  return sum;
}

/// Moves into `high` all of `low` that it can hold (Dekker).
template <class T>
static inline void renormalize(T& high, T& low) {
  const T sum = high + low;
  low = low - (sum - high);
  high = sum;
}

/// (high, low) += (other_high, other_low), to 2^-105 of the larger operand.
template <class T>
static inline void add_pair(T& high, T& low, T other_high, T other_low) {
  T error;
  high = two_sum(high, other_high, error);
  low = (low + other_low) + error;
  renormalize(high, low);
}

/// a * b - product, where product is the rounded a * b, by halving each significand (Dekker).
template <class T>
static inline T split_product_error(T a, T b, T product) {
  constexpr double splitter = 0x1p27 + 1;
  const T wide_a = a * splitter, wide_b = b * splitter;
  const T a_high = wide_a - (wide_a - a), b_high = wide_b - (wide_b - b);
  const T a_low = a - a_high, b_low = b - b_high;
  return ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low;
}

static inline double product_error(double a, double b, double product) {
  if constexpr (has_fused_multiply_add) return __builtin_fma(a, b, -product);
  return split_product_error(a, b, product);
}

}  // namespace gramian::detail
