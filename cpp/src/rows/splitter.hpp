#pragma once

#include <functional>
#include <span>

#include "pack/packer.hpp"

namespace gramian::detail {

/// Deals the kept rows of blocks out to k parts, such as folds, and makes blocks of one part each.
class Splitter {
 public:
  /// Gets a block, its part, and its rows' numbers.
  using Receiver = std::function<void(const Block&, Index part, const Index* rows)>;

  /// By the source's first key, of about `rows` rows. Those with a negative code go to one more
  /// part, number k.
  Splitter(const Kernels& kernels, const Layout& layout, Index rows, Index k);

  void add(const Block& block, const Receiver& receive);

  /// Hands over every row that is still waiting.
  void flush(const Receiver& receive);

 private:
  void deal(const Block& block, Index begin, Index end);
  void send(Index part, const Receiver& receive);

  const Kernels& kernels_;
  const Layout& layout_;
  Index k_, width_, capacity_;

  // Each part has `capacity_` slots. One more, at the end, takes the rows that are dropped.
  Index dump_;
  Unfilled<double> records_, weights_, offsets_;
  Unfilled<Index> row_numbers_;
  Buffer<std::int32_t> cells_;
  std::vector<Index> counts_, slots_;

  Matrix columns_;  ///< Those that are sent, and then their `keep`.
  Block sent_;
};

}  // namespace gramian::detail
