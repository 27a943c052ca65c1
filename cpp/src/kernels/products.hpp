// Matrix products as outer-product tiles: the p^3 work, and rows times coefficients or factors.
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
      Vec right[Vectors];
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
