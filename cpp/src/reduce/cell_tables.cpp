#include "reduce/cell_tables.hpp"

namespace gramian::detail {

CellTables::CellTables(const Kernels& kernels, const Layout& layout)
    : kernels_(kernels),
      layout_(layout),
      width_(round_up(layout.dense, kernels.lanes)),
      by_cell_length_(2 * (layout.width - layout.dense) * width_) {
  for (std::size_t g = 0; g < layout.groups.size(); ++g) {
    // A plain group's products with itself are its sums of the ones.
    for (std::size_t h = layout.groups[g].carrier == 0 ? g + 1 : g; h < layout.groups.size(); ++h) {
      const bool diagonal = layout.groups[g].factors == layout.groups[h].factors &&
                            layout.groups[g].places == layout.groups[h].places;
      pairs_.push_back({g, h, by_pair_length_, diagonal});
      by_pair_length_ += 2 * (diagonal ? 1 : layout.groups[g].cells) * layout.groups[h].cells;
    }
  }
}

Buffer<double> CellTables::make_scratch(Index block_rows) const {
  return Buffer<double>(layout_.groups.empty() ? 0 : block_rows * width_);
}

void CellTables::add(CellSums& sums, const Block& block, Planes weighted, double* scratch) const {
  if (layout_.groups.empty()) return;
  const auto values_of = [&](std::size_t g, bool may_be_unit) -> CellValues {
    const Index carrier = layout_.groups[g].carrier, at = carrier * weighted.stride;
    if (weighted.high) return {block.cells[g], weighted.high + at, weighted.low + at};
    const bool unit = may_be_unit && carrier == 0 && !block.weights;
    return {block.cells[g], unit ? nullptr : block.column(carrier), nullptr};
  };
  kernels_.to_row_major(block.first_columns(layout_.dense), scratch, width_);
  for (std::size_t g = 0; g < layout_.groups.size(); ++g) {
    kernels_.add_rows_by_cell(sums.by_cell.data() + by_cell_offset(layout_.groups[g]),
                              values_of(g, true), scratch, width_, block.rows);
  }
  for (const Pair& pair : pairs_) {
    const CellGroup& second = layout_.groups[pair.second];
    kernels_.add_by_cell_pair(sums.by_pair.data() + pair.offset,
                              values_of(pair.first, second.carrier == 0),
                              pair.diagonal ? 0 : second.cells, block.cells[pair.second],
                              block.column(second.carrier), block.rows);
  }
}

void CellTables::merge(CellSums& sums, const CellSums& other) const {
  kernels_.add_sums(sums.by_cell.data(), other.by_cell.data(), by_cell_length_);
  add_pairs(sums.by_pair, other.by_pair);
}

void CellTables::unpack(const CellSums& sums, SymmetricMatrix& cross) const {
  for (const CellGroup& group : layout_.groups) {
    for (Index cell = 0; cell < group.cells; ++cell) {
      const double* row = sums.by_cell.data() + by_cell_offset(group) + 2 * cell * width_;
      const Index column = group.first + cell;
      for (Index j = 0; j < layout_.dense; ++j) {
        cross(j, column) = grouped_sum(row, j, kernels_.lanes);
      }
      if (group.carrier == 0) cross(column, column) = cross(0, column);
    }
  }
  for (const Pair& pair : pairs_) {
    const CellGroup &first = layout_.groups[pair.first], &second = layout_.groups[pair.second];
    const double* sum = sums.by_pair.data() + pair.offset;
    for (Index a = 0; a < (pair.diagonal ? 1 : first.cells); ++a) {
      for (Index b = 0; b < second.cells; ++b, sum += 2) {
        cross(first.first + (pair.diagonal ? b : a), second.first + b) = {sum[0], sum[1]};
      }
    }
  }
}

}  // namespace gramian::detail
