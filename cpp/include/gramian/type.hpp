#pragma once

namespace gramian {

/// How a column's values are stored. All arithmetic is float64, or wider.
enum class Type : unsigned char {
  float64,
  float32,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  bit,      ///< Packed least significant bit first, as in Arrow.
  boolean,  ///< A byte, which is 1 unless it is zero.
  float16,
};

}  // namespace gramian
