// The cross-products that involve factors, which stay as codes: a group with the dense columns is
// a table of grouped sums, and two groups are a cross-tabulation.
#pragma once

#include <vector>

#include "pack/packer.hpp"

namespace gramian::detail {

struct CellSums {
  Buffer<double> by_cell;  ///< For each cell, the dense columns, laid out as tiles' sums are.
  Buffer<double> by_pair;  ///< (high, low) for each pair of cells.
};

class CellTables {
 public:
  CellTables(const Kernels& kernels, const Layout& layout);

  /// Doubles in the sums.
  Index length() const { return by_cell_length_ + by_pair_length_; }

  CellSums zeros() const {
    return {Buffer<double>(by_cell_length_), Buffer<double>(by_pair_length_)};
  }
  Buffer<double> make_scratch(Index block_rows) const;

  /// `weighted` is the packed columns times their weights. With no `high` they are as packed.
  void add(CellSums& sums, const Block& block, Planes weighted, double* scratch) const;

  void merge(CellSums& sums, const CellSums& other) const;
  void unpack(const CellSums& sums, SymmetricMatrix& cross) const;

 private:
  /// Groups of the same factors meet only in the same cell, so their table is a diagonal.
  struct Pair {
    std::size_t first, second;
    Index offset;
    bool diagonal;
  };

  Index by_cell_offset(const CellGroup& group) const {
    return 2 * (group.first - layout_.dense) * width_;
  }

  const Kernels& kernels_;
  const Layout& layout_;
  Index width_, by_cell_length_, by_pair_length_ = 0;
  std::vector<Pair> pairs_;
};

}  // namespace gramian::detail
