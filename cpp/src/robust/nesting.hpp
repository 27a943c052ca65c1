// Whether each level of an absorbed factor lies within one cluster.
#pragma once

#include <atomic>
#include <vector>

#include "pack/packer.hpp"

namespace gramian::detail {

/// For one factor and one way of clustering. No order of the rows changes the answer.
struct Nesting {
  /// By level: its cluster plus 1, or 0 while it has no rows. Empty once a level has had two.
  std::vector<std::uint32_t> homes;

  bool holds() const { return !homes.empty(); }
  void merge(const Nesting& other);
  auto fields() { return std::tie(homes); }
};

/// Finds a Nesting from blocks on any threads.
class NestingFinder {
 public:
  explicit NestingFinder(Index levels) : homes_(levels) {}

  void add(const Block& block, const std::int32_t* levels, const std::int32_t* clusters);
  Nesting result() const;

 private:
  std::vector<std::atomic<std::uint32_t>> homes_;
  std::atomic<bool> holds_ = true;
};

}  // namespace gramian::detail
