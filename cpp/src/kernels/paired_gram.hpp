// Float64 cross-products for CPUs whose adders would otherwise idle beside their multipliers.
//
// Winograd's identity takes two products with one multiplication and two additions:
//
//   a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1
//
// and the last two terms belong to single columns. Doing two products in three this way keeps both
// kinds of unit busy, and passes the multipliers' peak. The error grows with (|a| + |b|)^2 where it
// grew with |a||b|, so each block's columns are first scaled to norms within a factor of 2, which
// makes it as stable as the plain sum (Brent, 1970).
#pragma once

#include "kernels/gram.hpp"

namespace gramian::detail {
namespace {

// A tile is one panel by another, taken as outer products: 24 columns as vectors by 6 broadcast.
constexpr int panel_vectors = 3, panel_columns = panel_vectors * lanes;
constexpr int paired_width = 6;
constexpr bool is_paired(int column) { return column % 3 != 1; }

// Sums restart this often, so that none has more terms than a lane of a dot product has.
constexpr Index rows_per_partial_sum = 64;

/// A block in row-major panels. After each panel's rows come two more: the sum of each column's own
/// products a0 a1, and the scale that was taken out of it.
struct Panels {
  const double* data;
  Index rows;

  Index place(Index j) const {
    return j / panel_columns * (rows + 2) * panel_columns + j % panel_columns;
  }
  const double* column(Index j) const { return data + place(j); }
};

void fill_panels(Columns block, double* panels) {
  for (Index j = 0; j < block.count; j += lanes) {
    // Past the last column, repeat it: those sums are never read.
    const double* columns[lanes];
    for (int i = 0; i < lanes; ++i) {
      columns[i] = block.data + smaller(j + i, block.count - 1) * block.stride;
    }
    Vec squares[lanes] = {};
    for (Index row = 0; row < block.rows; row += lanes) {
      GRAMIAN_UNROLL
      for (int i = 0; i < lanes; ++i) {
        fetch_at(columns[i] + row, lanes * block.stride * Index{sizeof(double)});
        squares[i] = mul_add(load(columns[i] + row), load(columns[i] + row), squares[i]);
      }
    }
    // The power of two below the norm. It is 0 for a column of zeros, whose products stay exact.
    const Vec scale = Vec(Bits(root(lane_sums<0>(squares))) >> 52 << 52);
    const Vec inverse = scale > 0 ? 1 / scale : Vec{};

    double* to = panels + Panels{panels, block.rows}.place(j);
    Vec own{};
    for (Index row = 0; row < block.rows; row += lanes) {
      Vec square[lanes], own_here{};
      GRAMIAN_UNROLL
      for (int i = 0; i < lanes; ++i) square[i] = load(columns[i] + row);
      transpose(square);
      GRAMIAN_UNROLL
      for (int i = 0; i < lanes; ++i) {
        store(to + (row + i) * panel_columns, square[i] *= inverse);
        if (i % 2 == 1) own_here = mul_add(square[i - 1], square[i], own_here);
      }
      own += own_here;
    }
    store(to + block.rows * panel_columns, own);
    store(to + (block.rows + 1) * panel_columns, scale);
  }
}

/// Adds `rows` rows' products of the panel `a` with six columns from `b` on.
template <int Vectors>
void add_partial_sums(Vec (*totals)[panel_vectors], const double* a, const double* b, Index rows) {
  using S = Shape<Vectors, paired_width>;
  Vec sums[S::size];
  GRAMIAN_UNROLL
  for (int place = 0; place < S::size; ++place) sums[place] = Vec{};
  for (Index row = 0; row < rows; row += 2, a += 2 * panel_columns, b += 2 * panel_columns) {
    Vec a0[Vectors], a1[Vectors];
    S::for_each([&](int v, int j, int place) __attribute__((always_inline)) {
      if (j == 0) {
        a0[v] = in_register(load(a + v * lanes));
        a1[v] = in_register(load(a + panel_columns + v * lanes));
      }
      const Vec b0 = broadcast(b[j]), b1 = broadcast(b[panel_columns + j]);
      sums[place] = is_paired(j) ? mul_add(a0[v] + b1, a1[v] + b0, sums[place])
                                 : mul_add(a1[v], b1, mul_add(a0[v], b0, sums[place]));
    });
  }
  S::for_each([&](int v, int j, int place)
                  __attribute__((always_inline)) { totals[j][v] += sums[place]; });
}

// A stretch of both panels stays in the L1 cache while it serves all the tile's columns.
void add_paired_tile(Panels panels, Tile tile, double* sums, SteadyPrefetcher& prefetcher) {
  const double *a = panels.column(tile.i), *b = panels.column(tile.j);
  const Index own = panels.rows * panel_columns, scale = own + panel_columns;
  Vec totals[panel_columns][panel_vectors];
  for (int j = 0; j < (tile.width + paired_width - 1) / paired_width * paired_width; ++j) {
    for (int v = 0; v < panel_vectors; ++v) {
      totals[j][v] = is_paired(j) ? -load(a + own + v * lanes) - b[own + j] : Vec{};
    }
  }
  for (Index row = 0; row < panels.rows; row += rows_per_partial_sum) {
    const Index rows = smaller(rows_per_partial_sum, panels.rows - row), at = row * panel_columns;
    for (int j = 0; j < tile.width; j += paired_width) {
      prefetcher.step();
      if (row == 0) fetch_sums(sums + 2 * j * panel_columns, paired_width * panel_columns);
      const Index height = tile.i == tile.j ? j + paired_width : panel_columns;
      with_constant<panel_vectors>((height + lanes - 1) / lanes, [&](auto vectors) {
        add_partial_sums<vectors.value>(totals + j, a + at, b + at + j, rows);
      });
    }
  }
  for (int j = 0; j < tile.width; ++j) {
    for (int v = 0; v < panel_vectors; ++v, sums += 2 * lanes) {
      add_rounded(sums, totals[j][v] * (load(a + scale + v * lanes) * b[scale + j]));
    }
  }
}

void add_paired_gram(const double* panels, Index rows, TileList list, double* sums,
                     Lookahead next) {
  const Index steps_per_tile = (rows / rows_per_partial_sum) * (panel_columns / paired_width);
  SteadyPrefetcher prefetcher(next, rows, list.count * steps_per_tile);
  for (const Tile* tile = list.tiles; tile != list.tiles + list.count; ++tile) {
    add_paired_tile({panels, rows}, *tile, sums + tile->offset, prefetcher);
  }
}

}  // namespace
}  // namespace gramian::detail
