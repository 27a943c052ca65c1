#include "pack/pass.hpp"

#include <bit>

#include "pack/limits.hpp"

namespace gramian::detail {
namespace {

// About 30 microseconds of work: less is not worth handing to another thread.
constexpr Index least_run_cells = Index{1} << 16;
constexpr Index least_run_rows = 512;

// Four runs each for 64 cores.
constexpr Index enough_runs = 256;

// Rounding errors build up along a run, but not across the double-double merges.
constexpr Index most_run_rows = Index{1} << 16;

// Between these widths, only a block of half the usual length stays in the L1 cache.
constexpr Index fewest_halved_columns = 12, most_halved_columns = 56;

// Small results may queue up, so that a descheduled thread does not hold up the rest.
constexpr Index backlog_bytes = Index{1} << 20;

}  // namespace

RowRange::RowRange(std::span<const Batch> batches) : batches_(batches) {
  for (const Batch& batch : batches) {
    end_of_rows(batch.first_row, batch.rows);
    ends_.push_back(end_of_rows(rows(), batch.rows));
  }
}

Index RowRange::fewest_columns() const {
  Index fewest = std::numeric_limits<Index>::max();
  for (const Batch& batch : batches_) {
    if (batch.rows > 0) fewest = std::min(fewest, std::ssize(batch.columns));
  }
  return fewest;
}

Index RowRange::end_of_block(Index begin, Index block_rows) const {
  return std::min(begin + block_rows, *std::upper_bound(ends_.begin(), ends_.end(), begin));
}

Cuts::Cuts(Index rows, const Layout& layout, Grain grain) {
  const Index least =
      std::max({least_run_cells / layout.packed(), least_run_rows, grain.least_run_rows});
  // A power of two of equal runs shares out evenly among the usual numbers of cores.
  runs = static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(rows / least, 1)));
  runs = std::min(runs, std::max(enough_runs, ceil_div(rows, most_run_rows)));
  run_rows = round_up(ceil_div(std::max<Index>(rows, 1), runs), max_lanes);
  runs = ceil_div(rows, run_rows);
  const bool halved = grain.may_halve && layout.packed() >= fewest_halved_columns &&
                      layout.first_response <= most_halved_columns;
  block_rows = even_cut(run_rows, halved ? grain.block_rows / 2 : grain.block_rows);
  blocks_per_checkpoint = ceil_div(least_run_cells, block_rows * layout.width);
  backlog = std::clamp<Index>(backlog_bytes / (grain.result_bytes + 1), 2, enough_runs);
}

}  // namespace gramian::detail
