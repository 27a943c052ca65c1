// Seeded data, the same on every machine.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "gramian/gramian.hpp"

namespace test {

using Index = std::int64_t;
using Doubles = std::vector<double>;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  int below(int limit) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<int>((state_ >> 33) % limit);
  }

  /// In [-1, 1), with 21 bits: products and sums must round, but an offset of 2^30 is exact.
  double value() { return below(1 << 21) * 0x1p-20 - 1; }

 private:
  std::uint64_t state_;
};

struct Sample {
  gramian::Design design;
  std::vector<Doubles> columns;  ///< One for each input.

  Index rows() const { return std::ssize(columns[0]); }
  gramian::Table table() const { return table(0, rows()); }
  gramian::Table table(Index begin, Index end) const;
  gramian::Fit fit(const gramian::Options& options = {}) const;
};

/// Correlated predictors with non-zero means, then a noisy response.
Sample numeric_sample(Index rows, int predictors);

/// y ~ x + z + g + x:g + offset, for a factor g of four levels, with weights, some of them zero,
/// and missing values.
Sample mixed_sample(Index rows);

namespace mixed {
enum Input { x, z, g, y, weights, offset };
}

/// Codes below `count`, in no order.
std::vector<std::int32_t> random_codes(Index rows, int count);

bool same_bits(const Doubles& a, const Doubles& b);
bool same_bits(const gramian::State& a, const gramian::State& b);

}  // namespace test
