#pragma once

#include <functional>
#include <span>

#include "pack/packer.hpp"

namespace gramian::detail {

/// Deals the kept rows of blocks out to their folds, and makes new blocks of one fold each.
class Splitter {
 public:
  /// Gets a block, its fold, and its rows' numbers.
  using Receiver = std::function<void(const Block&, Index fold, const Index* rows)>;

  /// Rows with a negative fold go to one more, number k.
  Splitter(const Layout& layout, std::span<const std::int32_t> folds, Index k);

  void add(const Block& block, const Receiver& receive);

  /// Hands over every row that is still waiting.
  void flush(const Receiver& receive);

 private:
  /// After the packed columns.
  enum Extra { weights, offset, keep, extras };

  double* column(Index fold, Index j) { return waiting_[fold * (layout_.packed() + extras) + j]; }
  void send(Index fold, const Receiver& receive);

  const Layout& layout_;
  std::span<const std::int32_t> folds_;
  Index k_, capacity_;
  Matrix waiting_;
  std::vector<std::int32_t> cells_;
  std::vector<Index> row_numbers_, counts_;
  std::vector<Index> sources_, places_, slots_;
  Block sent_;
};

}  // namespace gramian::detail
