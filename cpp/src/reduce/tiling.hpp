#pragma once

#include "numeric/matrix.hpp"

namespace gramian::detail {

/// Covers the upper triangle of a Gram matrix with register tiles, in an order that suits the
/// caches, and lays out their sums.
class Tiling {
 public:
  /// Columns from `crossed` on need not meet each other. If `wanted` has a flag for each column,
  /// only the products of the flagged ones need be covered.
  Tiling(Index columns, Index crossed, std::span<const char> wanted, Index block_rows,
         TileShape shape, Index lanes);

  TileList tiles() const { return {tiles_.data(), std::ssize(tiles_)}; }

  /// Doubles in the sums.
  Index length() const { return length_; }

  /// One of `count` stretches of the tiles, of about equal work.
  TileList share(Index number, Index count) const;

  void unpack(TileList tiles, const double* sums, SymmetricMatrix& cross) const;

 private:
  SmallVector<Tile> tiles_;
  Index lanes_, length_ = 0;
};

}  // namespace gramian::detail
