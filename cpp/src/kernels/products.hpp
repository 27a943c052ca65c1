// Matrix products as outer-product tiles, in float64 and in double-double.
#pragma once

#include "kernels/prefetch.hpp"

namespace gramian::detail {
namespace {

// The largest tiles, in rows by vectors, whose sums and operands fit in registers.
constexpr int product_rows = registers / 4, product_vectors = 3;
constexpr int wide_product_rows = 4, wide_product_vectors = registers / 16;

// Double-double sums restart this often, which bounds their error and keeps them in the L1 cache.
constexpr Index wide_product_depth = 64;

template <int Rows, int Vectors>
struct ProductTile {
  template <class F>
  static GRAMIAN_INLINE void for_each(F f) {
    GRAMIAN_UNROLL
    for (int i = 0; i < Rows; ++i) {
      GRAMIAN_UNROLL
      for (int v = 0; v < Vectors; ++v) f(i, v);
    }
  }

  /// sums = a' b. The rows of a large matrix lie too far apart for the hardware to fetch ahead.
  template <bool Fetches = false>
  static GRAMIAN_INLINE void multiply(Vec (&sums)[Rows][Vectors], const double* a, Index a_stride,
                                      const double* b, Index b_stride, Index depth) {
    for_each([&](int i, int v) __attribute__((always_inline)) { sums[i][v] = Vec{}; });
    for (Index k = 0; k < depth; ++k, a += a_stride, b += b_stride) {
      Vec right[Vectors] = {};
      for_each([&](int i, int v) __attribute__((always_inline)) {
        constexpr Index ahead = 12 * sizeof(double);
        if (Fetches && i == 0 && v == 0) fetch_at(a, ahead * a_stride);
        if (Fetches && i == 0) fetch_at(b + v * lanes, ahead * b_stride);
        if (i == 0) right[v] = in_register(load(b + v * lanes));
        sums[i][v] = mul_add(broadcast(a[i]), right[v], sums[i][v]);
      });
    }
  }

  static void subtract(Planes c, Planes a, Planes b, Index row, Index column, Index depth) {
    Vec sums[Rows][Vectors];
    multiply<(Rows > 1)>(sums, a.high + row, a.stride, b.high + column, b.stride, depth);
    for_each([&](int i, int v) __attribute__((always_inline)) {
      double* to = c.high + (row + i) * c.stride + column + v * lanes;
      store(to, load(to) - sums[i][v]);
    });
  }

  /// With `Bounded`, the norms of the columns of `a` and `b` let add_to_larger do the work.
  template <bool Bounded>
  static GRAMIAN_INLINE void subtract_wide(Planes c, Planes a, Planes b, Index row, Index column,
                                           Index depth, const double* a_norms = nullptr,
                                           const Vec* b_norms = nullptr) {
    const auto start = [&](int i, int v) { return Bounded ? 3 * a_norms[i] * b_norms[v] : Vec{}; };
    Vec high[Rows][Vectors], low[Rows][Vectors];
    for_each([&](int i, int v) __attribute__((always_inline)) {
      high[i][v] = start(i, v);
      low[i][v] = Vec{};
    });
    for (Index k = 0; k < depth; ++k) {
      for_each([&](int i, int v) __attribute__((always_inline)) {
        const Index left = k * a.stride + row + i, right = k * b.stride + column + v * lanes;
        const Vec a_high = broadcast(a.high[left]), a_low = broadcast(a.low[left]);
        const Vec b_high = load(b.high + right), b_low = load(b.low + right);
        if constexpr (Bounded) {
          const Vec rest = add_to_larger(high[i][v], a_high, b_high);
          low[i][v] += mul_add(a_low, b_high, mul_add(a_high, b_low, rest));
        } else {
          add_product(high[i][v], low[i][v], a_high, b_high, b_low);
          low[i][v] = mul_add(a_low, b_high, low[i][v]);
        }
      });
    }
    for_each([&](int i, int v) __attribute__((always_inline)) {
      const Index at = (row + i) * c.stride + column + v * lanes;
      Vec c_high = load(c.high + at), c_low = load(c.low + at);
      add_pair(c_high, c_low, start(i, v) - high[i][v], -low[i][v]);
      store(c.high + at, c_high);
      store(c.low + at, c_low);
    });
  }
};

/// Calls f(ProductTile, row, column) over a rows x width matrix, a strip of columns at a time.
template <int Rows, int Vectors, class F>
GRAMIAN_INLINE void cover(Index rows, Index width, F f) {
  for (Index column = 0; column < width; column += Vectors * lanes) {
    with_constant<Vectors>((width - column) / lanes, [&](auto vectors) {
      for (Index row = 0; row < rows; row += Rows) {
        with_constant<Rows>(rows - row, [&](auto height) {
          f(ProductTile<height.value, vectors.value>{}, row, column);
        });
      }
    });
  }
}

GRAMIAN_INLINE Planes from(Planes matrix, Index row, Index column) {
  const Index at = row * matrix.stride + column;
  return {matrix.high + at, matrix.low + at, matrix.stride};
}

constexpr Index most_bounded_rows = 24;

__attribute__((noinline)) void subtract_bounded(Planes c, Planes a, Planes b, Index rows,
                                                Index width, Index depth) {
  double a_norms[most_bounded_rows] = {};
  for (Index k = 0; k < depth; ++k) {
    const double* row = a.high + k * a.stride;
    for (Index i = 0; i < rows; ++i) a_norms[i] += row[i] * row[i];
  }
  for (Index i = 0; i < rows; ++i) a_norms[i] = __builtin_sqrt(a_norms[i]);
  Vec b_norms[wide_product_vectors];
  cover<wide_product_rows, wide_product_vectors>(rows, width, [&](auto tile, Index i, Index j) {
    for (Index v = 0; i == 0 && v < smaller(wide_product_vectors, (width - j) / lanes); ++v) {
      Vec squares{};
      for (Index k = 0, at = j + v * lanes; k < depth; ++k, at += b.stride) {
        fetch_at<into_l2>(b.high + at, wide_product_vectors * lanes * sizeof(double));
        fetch_at(b.low + at, 0);
        squares += load(b.high + at) * load(b.high + at);
      }
      b_norms[v] = root(squares);
    }
    tile.template subtract_wide<true>(c, a, b, i, j, depth, a_norms + i, b_norms);
  });
}

void subtract_product(const Planes& c, const Planes& a, const Planes& b, Index rows, Index width,
                      Index depth) {
  if (!c.low) {
    return cover<product_rows, product_vectors>(
        rows, width, [&](auto tile, Index i, Index j) { tile.subtract(c, a, b, i, j, depth); });
  }
  if (rows < wide_product_rows) {
    // Too few rows would share the cost of finding the norms.
    return cover<1, wide_product_vectors>(rows, width, [&](auto tile, Index i, Index j) {
      tile.template subtract_wide<false>(c, a, b, i, j, depth);
    });
  }
  for (Index top = 0; top < rows; top += most_bounded_rows) {
    for (Index k = 0; k < depth; k += wide_product_depth) {
      subtract_bounded(from(c, top, 0), from(a, k, top), from(b, k, 0),
                       smaller(most_bounded_rows, rows - top), width,
                       smaller(wide_product_depth, depth - k));
    }
  }
}

}  // namespace
}  // namespace gramian::detail
