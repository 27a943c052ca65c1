// The scores of a range of clusters, laid out for the kernels to add rows to.
#pragma once

#include "gramian/parts.hpp"
#include "pack/packer.hpp"

namespace gramian::detail {

class ScoreTable {
 public:
  /// Of the codes [first, first + count). It takes no memory until rows are added.
  ScoreTable(const Kernels& kernels, const Layout& layout, Index first, Index count);

  /// Doubles in one cluster's sums.
  static Index length_of_each(const Kernels& kernels, const Layout& layout);
  static Index dense_width(const Kernels& kernels, const Layout& layout);

  /// `scores` is a block of them, and `row_major` its dense columns. Other codes are passed over.
  void add(const Block& scores, const double* row_major, const std::int32_t* codes);

  void merge(ScoreTable other);

  /// With a sum for each summary column.
  ClusterScores scores() const;

 private:
  const Kernels* kernels_;
  const Layout* layout_;
  Index first_, count_;

  // Each has one more cluster, for the rows that are passed over.
  Buffer<double> dense_;  ///< Laid out as tiles' sums are.
  Buffer<double> cells_;  ///< (high, low) pairs.
  std::vector<char> used_;
};

}  // namespace gramian::detail
