#pragma once

#include "pack/packer.hpp"

namespace gramian::detail {

/// Gives a block a column for every summary column, for work that cannot take factors as codes.
class Expander {
 public:
  Expander(const Layout& layout, Index block_rows)
      : layout_(layout), columns_(layout.groups.empty() ? 0 : layout.width, block_rows) {}

  /// Without factors, these are the block's own columns.
  Columns expand(const Block& block);

 private:
  const Layout& layout_;
  Matrix columns_;
};

}  // namespace gramian::detail
