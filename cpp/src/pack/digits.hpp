// What a column's values show of how they were rounded before they were stored. A float64 column
// often holds another program's float32 numbers, or decimals that were printed to a few digits.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "pack/pass.hpp"

namespace gramian::detail {

// How far a stored value may be from the one that was meant. In units of roundoff, sums of float64
// columns reach 12, a 15-digit text file 45, and sums of float32 columns 0.3. Float16 has no
// digits to spare for a margin.
constexpr double float64_rounding = 256 * 0x1p-53, float32_rounding = 4 * 0x1p-24,
                 float16_rounding = 0x1p-11;

/// A value may be off by the larger of these: a share of itself, and a fixed amount.
struct Rounding {
  double relative = 0, absolute = 0;
};

/// Evidence from one column's values other than zero. It merges.
struct Digits {
  /// Any float64 passes for a decimal of this many digits.
  static constexpr int all_digits = 15;

  double values = 0;
  double decimal_digits = 0;     ///< The most significant digits of any value.
  double decimal_places = -400;  ///< The most after the point; negative for round numbers.
  double binary_digits = 0;      ///< The most significant bits.
  double binary_places = 0;      ///< The most after the point.
  double odd_divisor = 0;        ///< Of all the values, while they are whole.
  double least = HUGE_VAL, greatest = -HUGE_VAL;
  double magnitudes = 0, orders = 0;  ///< The sums of |x|, and of the power of ten below each.
  double beyond_float32 = 0;          ///< 1 if a value is no float32, nor the printed form of one.

  void add(double value);
  void merge(const Digits& other);

  double largest() const { return std::max(greatest, -least); }

  /// The values' range, as a share of the largest.
  double variation() const {
    return greatest > least ? greatest / largest() - least / largest() : 0;
  }

  /// Whether more values could change the verdict.
  bool is_open() const;

  /// Whether values that are stored as float32 are too short to have been rounded by that.
  bool spares_float32_digits() const;

  /// Zero for exact values, and for those that use all of float64.
  Rounding rounding() const;
};

/// Adds a sample of the range's usable rows, from all along it, to the evidence on each input.
/// That on the layout's origins follows theirs.
void sample_digits(const Kernels& kernels, const RowRange& range, const Layout& layout,
                   std::vector<Digits>& digits);

/// Reads the source, but only a sample of its rows.
std::vector<Digits> sample_digits(const Kernels& kernels, const Source& source,
                                  const Layout& layout);

}  // namespace gramian::detail
