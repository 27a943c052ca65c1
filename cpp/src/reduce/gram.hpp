// Blocked normal equations of all the summary's columns, with float64 or exact products.
#pragma once

#include "pack/pass.hpp"
#include "reduce/cell_tables.hpp"
#include "reduce/dense_gram.hpp"

namespace gramian::detail {

/// Empty until rows are added.
struct GramSums {
  Buffer<double> dense;
  CellSums cells;
};

/// What the threads of a reduction share.
struct GramPlan {
  /// See Tiling for `wanted`.
  GramPlan(const Kernels& kernel_set, const Layout& of, bool exact,
           std::span<const char> wanted = {});

  /// For a pass over `rows` rows, each run of which makes `copies` sets of sums.
  Grain grain(Index rows, Index copies = 1) const;

  void merge(GramSums& sums, GramSums other) const;
  void unpack(Team& team, const GramSums& sums, SymmetricMatrix& cross) const;

  const Kernels& kernels;
  const Layout& layout;
  DenseGram dense;
  CellTables tables;
};

/// One thread's part.
class GramReducer {
 public:
  GramReducer(const GramPlan& plan, Index block_rows);

  /// Exact products take the block's weights from beside it. Float64 ones take it as already
  /// multiplied by their roots.
  void add(GramSums& sums, const Block& block);

  /// The steps of `add`, as DenseGram has them.
  void prepare(const Block& block);
  void add_cells(CellSums& sums, const Block& block);
  void add_tiles(double* sums, const Block& block, TileList tiles) const;

 private:
  void weigh(const Block& block);

  const GramPlan& plan_;
  Buffer<double> dense_scratch_, cell_scratch_;
  WideMatrix weighted_cells_;
  Planes weighted_ = {};  ///< The last block times its weights, if the products are exact.
};

/// A pass's consumer.
struct RunReducer {
  GramReducer reducer;
  GramSums sums = {};

  void add(const Block& block) { reducer.add(sums, block); }
  GramSums finish() { return std::exchange(sums, {}); }
};

}  // namespace gramian::detail
