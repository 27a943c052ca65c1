// Refuses sizes that no real data has, before any arithmetic on them can overflow.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "gramian/data.hpp"

namespace gramian::detail {

// Rows are also counted in float64.
constexpr std::int64_t most_source_rows = std::int64_t{1} << 53;

// Beyond any machine's memory, and with room left to fetch ahead.
constexpr std::int64_t most_column_bytes = std::int64_t{1} << 55;

/// The number of the row after these.
inline std::int64_t end_of_rows(std::int64_t first_row, std::int64_t rows) {
  if (first_row < 0 || rows < 0 || rows > most_source_rows - first_row) {
    throw std::invalid_argument("rows must be counted and numbered from 0 to 2^53");
  }
  return first_row + rows;
}

inline void require_addressable(const Column& column, std::int64_t rows) {
  for (const Values* values : {&column.values, &column.mask}) {
    if (!values->data) continue;
    const std::int64_t most_stride = most_column_bytes / (rows > 0 ? rows : 1);
    if (values->stride > most_stride || values->stride < -most_stride || values->first_bit < 0 ||
        values->first_bit > most_column_bytes) {
      throw std::invalid_argument("a column's stride or first bit reaches beyond any memory");
    }
  }
}

}  // namespace gramian::detail
