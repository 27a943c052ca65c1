// Matrix products as outer-product tiles: the p^3 work, and rows times coefficients or factors.
#pragma once

#include "kernels/prefetch.hpp"

namespace gramian::detail {
namespace {

// The largest tiles, in rows by vectors, whose sums and operands fit in registers.
constexpr int product_rows = registers / 4, product_vectors = 3;
constexpr int wide_product_rows = registers / 8, wide_product_vectors = registers / 16;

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

  /// sums = a' b
  static GRAMIAN_INLINE void multiply(Vec (&sums)[Rows][Vectors], const double* a, Index a_stride,
                                      const double* b, Index b_stride, Index depth) {
    for_each([&](int i, int v) __attribute__((always_inline)) { sums[i][v] = Vec{}; });
    for (Index k = 0; k < depth; ++k, a += a_stride, b += b_stride) {
      Vec right[Vectors];
      for_each([&](int i, int v) __attribute__((always_inline)) {
        if (i == 0) right[v] = in_register(load(b + v * lanes));
        sums[i][v] = mul_add(broadcast(a[i]), right[v], sums[i][v]);
      });
    }
  }

  static void subtract(Planes c, Planes a, Planes b, Index row, Index column, Index depth) {
    Vec sums[Rows][Vectors];
    multiply(sums, a.high + row, a.stride, b.high + column, b.stride, depth);
    for_each([&](int i, int v) __attribute__((always_inline)) {
      double* to = c.high + (row + i) * c.stride + column + v * lanes;
      store(to, load(to) - sums[i][v]);
    });
  }

  static void subtract_wide(Planes c, Planes a, Planes b, Index row, Index column, Index depth) {
    Vec high[Rows][Vectors] = {}, low[Rows][Vectors] = {};
    for (Index k = 0; k < depth; ++k) {
      for_each([&](int i, int v) __attribute__((always_inline)) {
        const Index left = k * a.stride + row + i, right = k * b.stride + column + v * lanes;
        const Vec b_high = load(b.high + right);
        add_product(high[i][v], low[i][v], broadcast(a.high[left]), b_high, load(b.low + right));
        low[i][v] = mul_add(broadcast(a.low[left]), b_high, low[i][v]);
      });
    }
    for_each([&](int i, int v) __attribute__((always_inline)) {
      const Index at = (row + i) * c.stride + column + v * lanes;
      Vec c_high = load(c.high + at), c_low = load(c.low + at);
      add_pair(c_high, c_low, -high[i][v], -low[i][v]);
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

void subtract_product(Planes c, Planes a, Planes b, Index rows, Index width, Index depth) {
  if (c.low) {
    cover<wide_product_rows, wide_product_vectors>(rows, width, [&](auto tile, Index i, Index j) {
      tile.subtract_wide(c, a, b, i, j, depth);
    });
  } else {
    cover<product_rows, product_vectors>(
        rows, width, [&](auto tile, Index i, Index j) { tile.subtract(c, a, b, i, j, depth); });
  }
}

void scale_row(Planes row, double by_high, double by_low, Index width) {
  for (Index j = 0; j < width; j += lanes) {
    Vec high{}, low = row.low ? load(row.low + j) * by_high : Vec{};
    add_product(high, low, load(row.high + j), broadcast(by_high), broadcast(by_low));
    renormalize(high, low);
    store(row.high + j, high);
    if (row.low) store(row.low + j, low);
  }
}

void add_combination(double* high, double* low, Columns block, const double* by_high,
                     const double* by_low, Lookahead next) {
  Prefetcher prefetcher(next, block.count);
  for (Index j = 0; j < block.count; ++j) {
    const double* column = block.data + j * block.stride;
    const Vec factor_high = broadcast(by_high[j]), factor_low = broadcast(by_low[j]);
    prefetcher.run([&](auto fetch) {
      for (Index row = 0; row < block.rows; row += lanes) {
        fetch.at(row);
        Vec sum_high = load(high + row), sum_low = load(low + row);
        add_product(sum_high, sum_low, load(column + row), factor_high, factor_low);
        store(high + row, sum_high);
        store(low + row, sum_low);
      }
    });
  }
}

void add_cell_effects(double* high, double* low, const int32_t* cells, const double* values,
                      const double* by_high, const double* by_low, Index rows) {
  for (Index row = 0; row < rows; row += lanes) {
#define GRAMIAN_HIGH(i) by_high[cells[row + i]]
#define GRAMIAN_LOW(i) by_low[cells[row + i]]
    Vec sum_high = load(high + row), sum_low = load(low + row);
    add_product(sum_high, sum_low, load(values + row), Vec{GRAMIAN_EACH_LANE(GRAMIAN_HIGH)},
                Vec{GRAMIAN_EACH_LANE(GRAMIAN_LOW)});
    store(high + row, sum_high);
    store(low + row, sum_low);
#undef GRAMIAN_HIGH
#undef GRAMIAN_LOW
  }
}

template <int Rows, int Vectors>
void add_squares(ProductTile<Rows, Vectors> tile, double* to, const double* map, Index map_stride,
                 const double* columns, Index stride, Index depth) {
  Vec sums[Rows][Vectors];
  tile.multiply(sums, map, map_stride, columns, stride, depth);
  GRAMIAN_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    Vec squares = load(to + v * lanes);
    GRAMIAN_UNROLL
    for (int i = 0; i < Rows; ++i) squares = mul_add(sums[i][v], sums[i][v], squares);
    store(to + v * lanes, squares);
  }
}

void squared_norms(double* to, Columns block, const double* map, Index map_stride,
                   const Index* depths, Index outputs, Lookahead next) {
  const Index tiles =
      (outputs + product_rows - 1) / product_rows * (block.rows / (product_vectors * lanes) + 1);
  SteadyPrefetcher prefetcher(next, block.rows, tiles);
  for (Index row = 0; row < block.rows; row += lanes) store(to + row, Vec{});
  cover<product_rows, product_vectors>(outputs, block.rows, [&](auto tile, Index k, Index row) {
    prefetcher.step();
    add_squares(tile, to + row, map + k, map_stride, block.data + row, block.stride,
                depths[smaller(k + product_rows, outputs) - 1]);
  });
}

void sparse_squared_norms(double* to, const double* const* values, const int32_t* const* cells,
                          const double* const* maps, Index terms, Index map_stride, Index outputs,
                          Index rows) {
  constexpr int most_vectors = 8;
  const Index vectors = (outputs + lanes - 1) / lanes;
  for (Index row = 0; row < rows; ++row) to[row] = 0;
  for (Index first = 0; first < vectors; first += most_vectors) {
    with_constant<most_vectors>(vectors - first, [&](auto count) {
      for (Index row = 0; row < rows; ++row) {
        Vec sums[count.value] = {}, squares{};
        for (Index t = 0; t < terms; ++t) {
          const double* map = maps[t] + (cells[t] ? cells[t][row] * map_stride : 0) + first * lanes;
          const Vec value = broadcast(values[t][row]);
          GRAMIAN_UNROLL
          for (int v = 0; v < count.value; ++v) {
            sums[v] = mul_add(value, load(map + v * lanes), sums[v]);
          }
        }
        GRAMIAN_UNROLL
        for (int v = 0; v < count.value; ++v) squares += sums[v] * sums[v];
        to[row] += sum_of_lanes(squares);
      }
    });
  }
}

}  // namespace
}  // namespace gramian::detail
