#include <cmath>
#include <stdexcept>

#include "gramian/validation.hpp"
#include "numeric/hash.hpp"
#include "numeric/matrix.hpp"
#include "parallel/team.hpp"

namespace gramian {
namespace {

using detail::Index;

/// A Feistel network on pairs of digits in base `side`, whose square just covers the rows.
class KeyedPermutation {
 public:
  KeyedPermutation(std::uint64_t count, std::uint64_t seed)
      : count_(count), side_(static_cast<std::uint64_t>(std::sqrt(static_cast<double>(count)))) {
    while (side_ * side_ < count) ++side_;
    // With few digits to choose from, a round mixes little.
    const int rounds = side_ < 256 ? 12 : 4;
    for (int round = 0; round < rounds; ++round) {
      keys_.push_back(detail::mixed(detail::mixed(seed) + round));
    }
  }

  /// Calls take(row, image) for the rows in [begin, end).
  template <class Take>
  void for_each(std::uint64_t begin, std::uint64_t end, Take take) const {
    std::uint64_t high = begin / side_, low = begin % side_;
    for (std::uint64_t row = begin; row < end; ++row) {
      std::uint64_t a = high, b = low;
      do {
        for (std::size_t round = 0; round < keys_.size(); round += 2) {
          a = stirred(a, b, keys_[round]);
          b = stirred(b, a, keys_[round + 1]);
        }
      } while (a * side_ + b >= count_);
      take(row, a * side_ + b);
      if (++low < side_) continue;
      low = 0;
      ++high;
    }
  }

 private:
  std::uint64_t stirred(std::uint64_t digit, std::uint64_t other, std::uint64_t key) const {
    std::uint64_t hash = (other + key) * 0x9e3779b97f4a7c15;
    hash = (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9;
    const std::uint64_t sum = digit + ((hash >> 32) * side_ >> 32);
    return std::min(sum, sum - side_);
  }

  std::uint64_t count_, side_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace

void shuffled_folds(std::span<std::int32_t> out, int k, std::uint64_t seed,
                    const Execution& execution) {
  if (k < 1) throw std::invalid_argument("there must be at least one fold");
  detail::Team team(execution);
  constexpr Index task_rows = Index{1} << 15;
  const Index rows = std::ssize(out);
  const KeyedPermutation permutation(rows, seed);
  team.for_each(detail::ceil_div(rows, task_rows), true, [&](Index task) {
    permutation.for_each(task * task_rows, std::min((task + 1) * task_rows, rows),
                         [&](std::uint64_t row, std::uint64_t image) {
                           out[row] = static_cast<std::int32_t>(image % static_cast<unsigned>(k));
                         });
  });
}

}  // namespace gramian
