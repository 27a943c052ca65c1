#include "reduce/tiling.hpp"

#include <algorithm>

namespace gramian::detail {
namespace {

// A strip of columns stays in the L2 cache while every later column passes by.
constexpr Index strip_bytes = Index{384} << 10;

}  // namespace

Tiling::Tiling(Index columns, Index crossed, std::span<const char> wanted, Index block_rows,
               TileShape shape, Index lanes)
    : lanes_(lanes) {
  const auto has_wanted = [&](Index first, Index count) {
    return std::ranges::count(wanted.subspan(first, count), true) > 0;
  };
  const auto add = [&](Index i, Index j, Index height, Index width, bool triangular) {
    if (!wanted.empty() && !has_wanted(i, height) && !has_wanted(j, width)) return;
    tiles_.push_back({static_cast<int32_t>(i), static_cast<int32_t>(j), static_cast<int8_t>(height),
                      static_cast<int8_t>(width), triangular, length_});
    length_ += 2 * round_up(triangular ? width * (width + 1) / 2 : height * width, lanes);
  };
  const Index strip = round_up(strip_bytes / (block_rows * Index{sizeof(double)}), shape.height);
  // The odd columns come first, where they have nothing above them.
  const Index first_width = shape.overhangs ? shape.width : (columns - 1) % shape.width + 1;
  for (Index top = 0; top < columns; top += strip) {
    for (Index j = 0, width = first_width; j < columns; j += width, width = shape.width) {
      const Index bottom =
          std::min(top + strip, shape.overhangs ? j + width : std::min(j, crossed));
      for (Index i = top; i < bottom; i += shape.height) {
        if (i >= crossed && i != j) continue;
        add(i, j, std::min(shape.height, bottom - i), std::min(width, columns - j), false);
      }
      if (!shape.overhangs && j >= top && j < top + strip) add(j, j, width, width, true);
    }
  }
}

TileList Tiling::share(Index number, Index count) const {
  const Index all = std::ssize(tiles_), first = all * number / count;
  return {tiles_.data() + first, all * (number + 1) / count - first};
}

void Tiling::unpack(TileList tiles, const double* sums, SymmetricMatrix& cross) const {
  for (const Tile tile : std::span(tiles.tiles, tiles.count)) {
    for (Index i = 0; i < tile.height; ++i) {
      const Index first = std::max<Index>(tile.i + i - tile.j, 0);
      if (first >= tile.width) break;
      DoubleDouble* row = cross.row(tile.i + i) + tile.j;
      for (Index j = first; j < tile.width; ++j) {
        const Index place = i + (tile.triangular ? j * (j + 1) / 2 : j * tile.height);
        row[j] = grouped_sum(sums + tile.offset, place, lanes_);
      }
    }
  }
}

}  // namespace gramian::detail
