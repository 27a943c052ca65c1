#include "pack/expander.hpp"

namespace gramian::detail {

Columns Expander::expand(const Block& block) {
  if (layout_.groups.empty()) return block.packed;
  const Index rows = block.packed.rows;
  for (Index j = 0; j < layout_.dense; ++j) std::copy_n(block.column(j), rows, columns_[j]);
  std::fill(columns_[layout_.dense], columns_[layout_.width], 0);
  for (std::size_t g = 0; g < layout_.groups.size(); ++g) {
    const CellGroup& group = layout_.groups[g];
    for (Index row = 0; row < rows; ++row) {
      columns_[group.first + block.cells[g][row]][row] = block.column(group.carrier)[row];
    }
  }
  return {columns_[0], columns_.stride(), layout_.width, rows};
}

}  // namespace gramian::detail
