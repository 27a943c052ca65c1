#pragma once

#include "parallel/team.hpp"
#include "reduce/tiling.hpp"

namespace gramian::detail {

/// Sums the cross-products of packed columns, with the kernel that suits their number and the CPU.
/// It is a plan, which threads share: each brings its own sums and scratch.
class DenseGram {
 public:
  /// Columns from `crossed` on are needed against the earlier ones and themselves, but not against
  /// each other. That is all that many responses need.
  DenseGram(const Kernels& kernels, Index columns, bool exact, Index crossed,
            std::span<const char> wanted = {});
  DenseGram(const Kernels& kernels, Index columns, bool exact)
      : DenseGram(kernels, columns, exact, columns) {}

  bool exact() const { return products_ == Products::exact; }
  Index block_rows() const { return block_rows_; }

  const Tiling& tiling() const { return tiling_; }

  /// Doubles in the sums.
  Index length() const { return tiling_.length(); }

  Buffer<double> make_scratch(Index most_rows) const;

  /// `sums` may start empty. Exact sums may take `weighted`, the block times its weights.
  void add(Buffer<double>& sums, Columns block, Buffer<double>& scratch, Planes weighted = {},
           Lookahead next = {}) const;

  /// The two steps of `add`, for a block of at most block_rows(). Once it is prepared, threads may
  /// add different tiles of it.
  void prepare(Columns block, Buffer<double>& scratch, Planes weighted) const;
  void add_tiles(double* sums, Columns block, const Buffer<double>& scratch, Planes weighted,
                 TileList tiles, Lookahead next = {}) const;

  void merge(Buffer<double>& sums, Buffer<double> other) const;
  void unpack(Team& team, const Buffer<double>& sums, SymmetricMatrix& cross) const;

 private:
  enum class Products { rounded, paired, exact };

  const Kernels& kernels_;
  Index columns_;
  Products products_;
  Index block_rows_;
  Tiling tiling_;
};

}  // namespace gramian::detail
