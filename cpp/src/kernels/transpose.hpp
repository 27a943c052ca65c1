// Between a block's columns and records, each of which is one row in whole vectors.
#pragma once

#include "kernels/prefetch.hpp"

namespace gramian::detail {
namespace {

/// Writes rows [begin, end), each to the record numbered slot_of(row).
template <class SlotOf>
GRAMIAN_INLINE void write_records(Columns block, Index begin, Index end, double* to, Index width,
                                  SlotOf slot_of, SteadyPrefetcher prefetcher) {
  for (Index row = begin; row < end; row += lanes) {
    double* records[lanes];
    GRAMIAN_UNROLL
    for (int i = 0; i < lanes; ++i) records[i] = to + slot_of(row + i) * width;
    for (Index j = 0; j < width; j += lanes) {
      prefetcher.step();
      Vec square[lanes];
      GRAMIAN_UNROLL
      for (int i = 0; i < lanes; ++i) {
        square[i] = j + i < block.count ? load(block.data + (j + i) * block.stride + row) : Vec{};
      }
      transpose(square);
      GRAMIAN_UNROLL
      for (int i = 0; i < lanes; ++i) store(records[i] + j, square[i]);
    }
  }
}

void to_row_major(Columns block, double* to, Index width) {
  write_records(block, 0, block.rows, to, width, [](Index row) { return row; }, {{}, 0, 0});
}

void scatter_rows(Columns block, Index begin, Index end, double* to, Index width,
                  const Index* slots, Lookahead next) {
  const Index first = next.count * begin / block.rows;
  const Lookahead share{next.streaks + first, next.count * end / block.rows - first};
  write_records(block, begin, end, to, width, [=](Index row) { return slots[row]; },
                {share, block.rows, (end - begin) / lanes * (width / lanes)});
}

void from_row_major(Columns block, const double* from, Index width) {
  for (Index row = 0; row < block.rows; row += lanes) {
    for (Index j = 0; j < width; j += lanes) {
      Vec square[lanes];
      GRAMIAN_UNROLL
      for (int i = 0; i < lanes; ++i) square[i] = load(from + (row + i) * width + j);
      transpose(square);
      GRAMIAN_UNROLL
      for (int i = 0; i < lanes; ++i) store(block.data + (j + i) * block.stride + row, square[i]);
    }
  }
}

}  // namespace
}  // namespace gramian::detail
