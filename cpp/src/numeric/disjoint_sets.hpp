#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace gramian::detail {

/// Union-find, in which a set's root is its lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t members) : parents_(members) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// Says whether they were apart.
  bool join(std::int32_t a, std::int32_t b) {
    if (parents_[a] == parents_[b]) return false;
    const std::int32_t left = root_of(a), right = root_of(b);
    parents_[std::max(left, right)] = std::min(left, right);
    return left != right;
  }

  /// Each member's root.
  std::vector<std::int32_t> roots() && {
    for (std::int32_t& parent : parents_) parent = parents_[parent];
    return std::move(parents_);
  }

 private:
  std::int32_t root_of(std::int32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  std::vector<std::int32_t> parents_;
};

}  // namespace gramian::detail
