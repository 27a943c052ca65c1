#include "pack/pass.hpp"

#include <bit>

#include "pack/limits.hpp"

namespace gramian::detail {
namespace {

// About 30 microseconds of work: less is not worth handing to another thread.
constexpr Index least_run_cells = Index{1} << 16;
constexpr Index least_run_rows = 2048;

// Four runs each for 64 cores.
constexpr Index enough_runs = 256;

// Rounding errors build up along a run, but not across the double-double merges.
constexpr Index most_run_rows = Index{1} << 16;

// Small results may queue up, so that a descheduled thread does not hold up the rest.
constexpr Index backlog_bytes = Index{1} << 20;

}  // namespace

RowRange::RowRange(std::span<const Batch> batches) : batches_(batches) {
  for (const Batch& batch : batches) {
    end_of_rows(batch.first_row, batch.rows);
    ends_.push_back(end_of_rows(rows(), batch.rows));
  }
}

void RowRange::pack(Packer& packer, Index begin, Index end, Index block_rows,
                    const std::function<void(const Block&)>& visit) const {
  auto b = std::upper_bound(ends_.begin(), ends_.end(), begin) - ends_.begin();
  for (; begin < end; ++b) {
    const Index batch_start = ends_[b] - batches_[b].rows, stop = std::min(end, ends_[b]);
    while (begin < stop) {
      const Index rows = std::min(block_rows, stop - begin);
      const Index upcoming = std::min(block_rows, stop - begin - rows);
      visit(packer.pack(batches_[b], begin - batch_start, rows, upcoming));
      begin += rows;
    }
  }
}

Cuts::Cuts(Index rows, const Layout& layout, Grain grain) {
  const Index least =
      std::max({least_run_cells / layout.packed(), least_run_rows, grain.least_run_rows});
  // A power of two of equal runs shares out evenly among the usual numbers of cores.
  runs = static_cast<Index>(std::bit_floor<std::uint64_t>(std::max<Index>(rows / least, 1)));
  runs = std::min(runs, std::max(enough_runs, ceil_div(rows, most_run_rows)));
  run_rows = round_up(ceil_div(std::max<Index>(rows, 1), runs), max_lanes);
  runs = ceil_div(rows, run_rows);
  block_rows = round_up(ceil_div(run_rows, ceil_div(run_rows, grain.block_rows)), max_lanes);
  blocks_per_checkpoint = ceil_div(least_run_cells, block_rows * layout.width);
  backlog = std::clamp<Index>(backlog_bytes / (grain.result_bytes + 1), 2, enough_runs);
}

}  // namespace gramian::detail
