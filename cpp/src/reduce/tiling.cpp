#include "reduce/tiling.hpp"

#include <algorithm>

namespace gramian::detail {
namespace {

// A strip of columns stays in the L2 cache while every later column passes by.
constexpr Index strip_bytes = Index{384} << 10;

}  // namespace

Tiling::Tiling(Index columns, Index crossed, Index block_rows, TileShape shape, Index lanes)
    : lanes_(lanes) {
  const auto add = [&](Index i, Index j, Index height, Index width, bool triangular) {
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

void Tiling::unpack(const double* sums, SymmetricMatrix& cross) const {
  for (const Tile& tile : tiles_) {
    for (Index j = 0, place = 0; j < tile.width; ++j) {
      for (Index i = 0; i < (tile.triangular ? j + 1 : tile.height); ++i, ++place) {
        if (tile.i + i > tile.j + j) continue;
        cross(tile.i + i, tile.j + j) = grouped_sum(sums + tile.offset, place, lanes_);
      }
    }
  }
}

}  // namespace gramian::detail
