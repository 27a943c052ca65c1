#pragma once

#include <cstdint>
#include <vector>

#include "gramian/summary.hpp"
#include "numeric/double_double.hpp"
#include "pack/layout.hpp"

namespace gramian::detail {

enum class Precision : char { float64, float32, float16 };

/// What the packer notices about the rows that it reads.
struct Tally {
  RowCounts rows;
  double observations = 0;  ///< Rows used, each counted by its frequency.
  DoubleDouble log_weights;
  std::uint64_t checksum = 0;
  std::vector<Precision> precision;  ///< For each input, the coarsest that any batch had.

  /// For each input that is a factor, which levels have rows. One more entry takes dropped rows.
  std::vector<std::vector<char>> level_used;

  explicit Tally(const Layout& layout);
  void merge(const Tally& other);
};

}  // namespace gramian::detail
