// A block's rows times a fit's coefficients, or times its factor.
#pragma once

#include "kernels/products.hpp"

namespace gramian::detail {
namespace {

template <int Vectors>
GRAMIAN_INLINE void combine_rows(double* high, double* low, Columns block, const double* by_high,
                                 const double* by_low, SteadyPrefetcher& prefetcher) {
  Vec bounds[Vectors] = {}, sums[Vectors], rests[Vectors] = {};
  const auto each_cell = [&](auto f) __attribute__((always_inline)) {
    for (Index j = 0; j < block.count; ++j) {
      const Vec factor_high = broadcast(by_high[j]), factor_low = broadcast(by_low[j]);
      GRAMIAN_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        f(v, load(block.data + j * block.stride + v * lanes), factor_high, factor_low);
      }
    }
  };
  each_cell([&](int v, Vec x, Vec factor, Vec) __attribute__((always_inline)) {
    bounds[v] = mul_add(magnitude(x), magnitude(factor), bounds[v]);
  });
  GRAMIAN_UNROLL
  for (int v = 0; v < Vectors; ++v) sums[v] = bounds[v] *= 3;
  each_cell([&](int v, Vec x, Vec factor, Vec factor_low) __attribute__((always_inline)) {
    if (v == 0) prefetcher.step();
    rests[v] += mul_add(x, factor_low, add_to_larger(sums[v], x, factor));
  });
  GRAMIAN_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    Vec rest;
    store(high + v * lanes, two_sum(sums[v] - bounds[v], rests[v], rest));
    store(low + v * lanes, rest);
  }
}

void combine(double* high, double* low, Columns block, const double* by_high, const double* by_low,
             Lookahead next) {
  constexpr int most_vectors = registers / 6;
  const Index rows = block.rows, step = most_vectors * lanes;
  SteadyPrefetcher prefetcher(next, rows, (rows + step - 1) / step * block.count);
  for (Index row = 0; row < rows; row += step, block.data += step) {
    with_constant<most_vectors>((rows - row) / lanes, [&](auto vectors) {
      combine_rows<vectors.value>(high + row, low + row, block, by_high, by_low, prefetcher);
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
