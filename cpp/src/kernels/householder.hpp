// Blocked Householder QR of a triangle stacked on a block of rows.
//
// Reflector j is I - beta u u', where u is `head` in row j of the triangle and column j of the
// block below. A panel's reflectors reach the later columns together, in two register tiles.
//
// A reflection would all but negate the triangle's row, and round it several times in doing so. The
// row keeps its sign instead, and gains a small increment, so that each block rounds it only once.
#pragma once

#include "kernels/gram.hpp"

namespace gramian::detail {
namespace {

// A column whose squares sum to less is treated as zero, which keeps beta finite. Packed columns
// are scaled to norms above 2^-300.
constexpr double negligible_squares = 0x1p-900;

template <int Width>
struct Panel {
  double head[Width], beta[Width];
  double growth[Width], reciprocal[Width];  ///< What the diagonal gains, and 1 over its new value.
  double overlap[Width][Width];             ///< [k][j] = u_k . u_j, for j < k.

  /// Reflects a column's `entry` in row k, given the `dot` of its part in the block with u's.
  /// Returns the multiple of u that is to be taken from that part.
  GRAMIAN_INLINE double reflect(int k, double& entry, double dot) const {
    const double multiple = beta[k] * (head[k] * entry + dot);
    entry += (dot - growth[k] * entry) * reciprocal[k];
    return multiple;
  }
};

template <int Height, int Width, class Fetcher>
GRAMIAN_INLINE void store_dots(double* to, const double* a, const double* b, Columns block,
                               Fetcher fetch) {
  using S = Shape<Height, Width>;
  Vec dots[S::size];
  S::dots(dots, a, b, block.stride, block.rows, fetch);
  for_each_lane_group<S::size>([&](auto first) __attribute__((always_inline)) {
    store(to + first.value, lane_sums<first.value>(dots));
  });
}

/// Column j of `b` -= sum over i of by[j * Height + i] * column i of `a`.
template <int Height, int Width>
GRAMIAN_INLINE void subtract_combinations(double* b, const double* a, const double* by,
                                          Columns block) {
  Vec factors[Height * Width];
  GRAMIAN_UNROLL
  for (int k = 0; k < Height * Width; ++k) factors[k] = broadcast(-by[k]);
  for (Index row = 0; row < block.rows; row += lanes) {
    Vec left[Height];
    GRAMIAN_UNROLL
    for (int i = 0; i < Height; ++i) left[i] = in_register(load(a + i * block.stride + row));
    GRAMIAN_UNROLL
    for (int j = 0; j < Width; ++j) {
      Vec value = load(b + j * block.stride + row);
      GRAMIAN_UNROLL
      for (int i = 0; i < Height; ++i) value = mul_add(left[i], factors[j * Height + i], value);
      store(b + j * block.stride + row, value);
    }
  }
}

template <int Width, int K = 0>
void factor_panel(Panel<Width>& panel, double* columns, Columns block, double* corner,
                  Index triangle_stride, Prefetcher& prefetcher) {
  double* column = columns + K * block.stride;
  double dots[Width + lanes];
  prefetcher.run([&](auto fetch) { store_dots<1, Width>(dots, column, columns, block, fetch); });
  for (int j = 0; j < K; ++j) panel.overlap[K][j] = dots[j];

  panel.head[K] = panel.beta[K] = panel.growth[K] = panel.reciprocal[K] = 0;
  if (!(dots[K] < negligible_squares)) {
    double& diagonal = corner[K * triangle_stride + K];
    const double norm = __builtin_copysign(__builtin_sqrt(diagonal * diagonal + dots[K]), diagonal);
    panel.head[K] = diagonal + norm;
    panel.beta[K] = 1 / (norm * panel.head[K]);
    panel.growth[K] = dots[K] / panel.head[K];
    panel.reciprocal[K] = 1 / norm;
    diagonal += panel.growth[K];
  }

  if constexpr (K + 1 < Width) {
    for (int j = K + 1; j < Width; ++j)
      dots[j] = panel.reflect(K, corner[j * triangle_stride + K], dots[j]);
    subtract_combinations<1, Width - K - 1>(column + block.stride, column, dots + K + 1, block);
    factor_panel<Width, K + 1>(panel, columns, block, corner, triangle_stride, prefetcher);
  }
}

template <int Height, int Width>
void reflect_columns(const Panel<Height>& panel, const double* reflectors, double* columns,
                     Columns block, double* above, Index triangle_stride, Prefetcher& prefetcher) {
  double dots[Height * Width + lanes];
  prefetcher.run(
      [&](auto fetch) { store_dots<Height, Width>(dots, reflectors, columns, block, fetch); });
  Shape<Height, Width>::for_each([&](int k, int j, int place) __attribute__((always_inline)) {
    double dot = dots[place];
    for (int i = 0; i < k; ++i) dot -= panel.overlap[k][i] * dots[j * Height + i];
    dots[place] = panel.reflect(k, above[j * triangle_stride + k], dot);
  });
  subtract_combinations<Height, Width>(columns, reflectors, dots, block);
}

void qr_update(Columns block, double* triangle, Index triangle_stride, Lookahead next) {
  constexpr int height = rounded_height, width = rounded_width;
  Prefetcher prefetcher(next, block.count + block.count * block.count / (2 * height * width));
  for (Index k = 0; k < block.count; k += height) {
    double* reflectors = block.data + k * block.stride;
    with_constant<height>(block.count - k, [&](auto size) {
      Panel<size.value> panel;
      factor_panel(panel, reflectors, block, triangle + k * triangle_stride + k, triangle_stride,
                   prefetcher);
      if constexpr (size.value == height) {
        for (Index j = k + height; j < block.count; j += width) {
          with_constant<width>(block.count - j, [&](auto count) {
            reflect_columns<height, count.value>(panel, reflectors, block.data + j * block.stride,
                                                 block, triangle + j * triangle_stride + k,
                                                 triangle_stride, prefetcher);
          });
        }
      }
    });
  }
}

}  // namespace
}  // namespace gramian::detail
