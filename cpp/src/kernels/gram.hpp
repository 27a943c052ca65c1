// Cross-products of a block's columns, as tiles of dot products with the vectors along the rows.
#pragma once

#include "kernels/prefetch.hpp"

namespace gramian::detail {
namespace {

// The largest tiles whose sums and operands fit in registers.
constexpr int rounded_height = registers == 32 ? 4 : 3, rounded_width = registers == 32 ? 6 : 4;
constexpr int exact_height = registers == 32 ? 3 : 2, exact_width = registers == 32 ? 4 : 2;

template <int Height, int Width, bool Diagonal = false>
struct Shape {
  static constexpr bool diagonal = Diagonal;
  static constexpr int size = Diagonal ? Width * (Width + 1) / 2 : Height * Width;

  /// Calls f(i, j, place) for each product.
  template <class F>
  static GRAMIAN_INLINE void for_each(F f) {
    GRAMIAN_UNROLL
    for (int j = 0; j < Width; ++j) {
      GRAMIAN_UNROLL
      for (int i = 0; i < Height; ++i) {
        if (!Diagonal || i <= j) f(i, j, Diagonal ? j * (j + 1) / 2 + i : j * Height + i);
      }
    }
  }

  /// Calls f(a_i, b_j, where b_j is, place) for each product of each vector of rows.
  template <bool SameColumns, class Fetcher, class F>
  static GRAMIAN_INLINE void sweep(const double* a, const double* b, Index stride, Index rows,
                                   Fetcher fetch, F f) {
    for (Index row = 0; row < rows; row += lanes) {
      fetch.at(row);
      Vec left[Height], right{};
      GRAMIAN_UNROLL
      for (int i = 0; i < Height; ++i) left[i] = in_register(load(a + i * stride + row));
      for_each([&](int i, int j, int place) __attribute__((always_inline)) {
        if (i == 0) right = SameColumns ? left[j] : in_register(load(b + j * stride + row));
        f(left[i], right, j * stride + row, place);
      });
    }
  }

  template <class Fetcher>
  static GRAMIAN_INLINE void dots(Vec (&sums)[size], const double* a, const double* b, Index stride,
                                  Index rows, Fetcher fetch) {
    GRAMIAN_UNROLL
    for (int place = 0; place < size; ++place) sums[place] = Vec{};
    sweep<Diagonal>(a, b, stride, rows, fetch,
                    [&](Vec x, Vec y, Index, int place) __attribute__((always_inline)) {
                      sums[place] = mul_add(x, y, sums[place]);
                    });
  }
};

/// A wide model's sums do not stay in the L2 cache from one block to the next.
GRAMIAN_INLINE void fetch_sums(const double* sums, Index count) {
  for (Index i = 0; i < 2 * count; i += max_lanes) fetch_at(sums, i * Index{sizeof(double)});
}

/// Calls f(Shape, fetch, tile) for each tile. Only a diagonal tile may be narrower than `Width`.
template <int Height, int Width, class F>
GRAMIAN_INLINE void for_each_tile(TileList list, const double* sums, Lookahead next, F f) {
  Prefetcher prefetcher(next, list.count);
  for (const Tile* tile = list.tiles; tile != list.tiles + list.count; ++tile) {
    fetch_sums(sums + tile->offset, Height * Width);
    prefetcher.run([&](auto fetch) {
      if (tile->triangular) {
        with_constant<Width>(tile->width, [&](auto width) {
          f(Shape<width.value, width.value, true>{}, fetch, *tile);
        });
      } else {
        with_constant<Height>(tile->height,
                              [&](auto height) { f(Shape<height.value, Width>{}, fetch, *tile); });
      }
    });
  }
}

GRAMIAN_INLINE void add_rounded(double* sums, Vec values) {
  Vec error;
  store(sums, two_sum(load(sums), values, error));
  store(sums + lanes, load(sums + lanes) + error);
}

template <class S, class Fetcher>
void add_rounded_tile(Columns block, Tile tile, double* sums, Fetcher fetch) {
  Vec dots[S::size];
  S::dots(dots, block.data + tile.i * block.stride, block.data + tile.j * block.stride,
          block.stride, block.rows, fetch);
  for_each_lane_group<S::size>([&](auto first) __attribute__((always_inline)) {
    add_rounded(sums + tile.offset + 2 * first.value, lane_sums<first.value>(dots));
  });
}

void add_rounded_gram(Columns block, TileList tiles, double* sums, Lookahead next) {
  for_each_tile<rounded_height, rounded_width>(
      tiles, sums, next, [&](auto shape, auto fetch, Tile tile) {
        add_rounded_tile<decltype(shape)>(block, tile, sums, fetch);
      });
}

GRAMIAN_INLINE void add_to_sums(double* sums, Vec other_high, Vec other_low) {
  Vec high = load(sums), low = load(sums + lanes);
  add_pair(high, low, other_high, other_low);
  store(sums, high);
  store(sums + lanes, low);
}

void norms(double* to, Columns block, const double* other) {
  for (Index j = 0; j < block.count; j += lanes) {
    with_constant<lanes>(block.count - j, [&](auto count) {
      Vec squares[count.value] = {};
      for (Index row = 0; row < block.rows; row += lanes) {
        GRAMIAN_UNROLL
        for (int i = 0; i < count.value; ++i) {
          const Index at = (j + i) * block.stride + row;
          squares[i] = mul_add(load(block.data + at), load(other + at), squares[i]);
        }
      }
      store(to + j, root(lane_sums<0>(squares)));
    });
  }
}

// Double-double dot products, by add_to_larger. The error is about 2^-101 |a||b| per block.
template <class S, bool Weighted, class Fetcher>
void add_exact_tile(Columns block, Planes weighted, const double* norms, Tile tile, double* sums,
                    Fetcher fetch) {
  Vec high[S::size], low[S::size];
  double starts[S::size], all_starts = 0;
  S::for_each([&](int i, int j, int place) __attribute__((always_inline)) {
    starts[place] = 3 * norms[tile.i + i] * norms[tile.j + j];
    all_starts += starts[place];
    high[place] = broadcast(starts[place]);
    low[place] = Vec{};
  });
  if (all_starts == 0) return;

  const double* right = (Weighted ? weighted.high : block.data) + tile.j * block.stride;
  const double* right_low = Weighted ? weighted.low + tile.j * block.stride : nullptr;
  S::template sweep<S::diagonal && !Weighted>(
      block.data + tile.i * block.stride, right, block.stride, block.rows, fetch,
      [&](Vec x, Vec y, Index y_at, int place) __attribute__((always_inline)) {
        Vec rest = add_to_larger(high[place], x, y);
        if constexpr (Weighted) rest = mul_add(x, load(right_low + y_at), rest);
        low[place] += rest;
      });

  // What is left are small multiples of one unit, so the lanes add up exactly.
  GRAMIAN_UNROLL
  for (int place = 0; place < S::size; ++place) high[place] -= starts[place];
  for_each_lane_group<S::size>([&](auto first) __attribute__((always_inline)) {
    add_to_sums(sums + tile.offset + 2 * first.value, lane_sums<first.value>(high),
                lane_sums<first.value>(low));
  });
}

void add_exact_gram(Columns block, Planes weighted, const double* norms, TileList tiles,
                    double* sums, Lookahead next) {
  for_each_tile<exact_height, exact_width>(
      tiles, sums, next, [&](auto shape, auto fetch, Tile tile) {
        using S = decltype(shape);
        if (weighted.high)
          return add_exact_tile<S, true>(block, weighted, norms, tile, sums, fetch);
        add_exact_tile<S, false>(block, weighted, norms, tile, sums, fetch);
      });
}

void add_sums(double* to, const double* from, Index length) {
  for (Index i = 0; i < length; i += 2 * lanes) {
    add_to_sums(to + i, load(from + i), load(from + i + lanes));
  }
}

}  // namespace
}  // namespace gramian::detail
