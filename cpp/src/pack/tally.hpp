#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "gramian/summary.hpp"
#include "numeric/double_double.hpp"
#include "pack/layout.hpp"

namespace gramian::detail {

enum class Precision : char { float64, float32, float16 };

/// In place of a checksum: the caller vouches that the rows have not changed.
constexpr std::uint64_t unchecked_rows = 0;

/// What the packer notices about the rows that it reads.
struct Tally {
  RowCounts rows;
  double observations = 0;  ///< Rows used, each counted by its frequency.
  DoubleDouble log_weights;
  std::uint64_t checksum = 0;
  SmallVector<Precision> precision;  ///< For each input, the coarsest that any batch had.

  /// For each input that is a factor, which levels have rows. One more entry takes dropped rows.
  std::vector<std::vector<char>> level_used;

  Tally() = default;
  explicit Tally(const Layout& layout);

  /// For part of a pass. To spare allocations, lists that would be all zeros may be left empty.
  static Tally partial(const Layout& layout);

  /// This one must not be partial.
  void merge(const Tally& other);

  auto fields() {
    return std::tie(rows, observations, log_weights, checksum, precision, level_used);
  }
};

}  // namespace gramian::detail
