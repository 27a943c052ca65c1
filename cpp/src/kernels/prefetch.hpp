// Fetches the next block's input from inside the multiply loops, so that memory is never idle.
#pragma once

#include "kernels/simd.hpp"

namespace gramian::detail {
namespace {

/// The address may lie outside the array, which is harmless for a prefetch but not for a pointer.
template <int Locality = 3>
GRAMIAN_INLINE void fetch_at(const void* from, Index ahead) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + ahead), 0,
                     Locality);
}

constexpr int into_l2 = 2;

/// What one loop over a block's rows is to fetch.
struct Fetch {
  const char *first, *second;

  GRAMIAN_INLINE void at(Index row) const {
    fetch_at<into_l2>(first, row * Index{sizeof(double)});
    fetch_at<into_l2>(second, row * Index{sizeof(double)});
  }
};

struct NoFetch {
  GRAMIAN_INLINE void at(Index) const {}
};

/// Deals the streaks out evenly among `loops` loops, two at a time.
class Prefetcher {
 public:
  Prefetcher(Lookahead next, Index loops) : next_(next), loops_(loops) {}

  /// Calls loop(fetch).
  template <class Loop>
  GRAMIAN_INLINE void run(Loop loop) {
    credit_ += next_.count;
    if (credit_ <= 0 || taken_ >= next_.count) return loop(NoFetch{});
    credit_ -= 2 * loops_;
    const Fetch fetch{next_.streaks[taken_], next_.streaks[smaller(taken_ + 1, next_.count - 1)]};
    taken_ += 2;
    loop(fetch);
  }

 private:
  Lookahead next_;
  Index loops_, credit_ = 0, taken_ = 0;
};

/// For loops that do not run along the rows: fetches an equal share of lines at each of `steps`.
class SteadyPrefetcher {
 public:
  SteadyPrefetcher(Lookahead next, Index rows, Index steps)
      : next_(next),
        rows_(rows),
        lines_per_step_(next.count * rows / max_lanes / (steps + 1) + 1) {}

  GRAMIAN_INLINE void step() {
    for (Index line = 0; line < lines_per_step_ && streak_ < next_.count; ++line) {
      fetch_at<into_l2>(next_.streaks[streak_], row_ * Index{sizeof(double)});
      if ((row_ += max_lanes) < rows_) continue;
      row_ = 0;
      ++streak_;
    }
  }

 private:
  Lookahead next_;
  Index rows_, lines_per_step_, streak_ = 0, row_ = 0;
};

}  // namespace
}  // namespace gramian::detail
