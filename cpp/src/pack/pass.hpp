// One pass over rows: cut into runs for the threads, and each run into blocks for the caches.
#pragma once

#include <span>
#include <utility>

#include "gramian/errors.hpp"
#include "pack/packer.hpp"
#include "parallel/team.hpp"

namespace gramian::detail {

/// The rows of consecutive batches, as one range.
class RowRange {
 public:
  explicit RowRange(std::span<const Batch> batches);

  Index rows() const { return ends_.empty() ? 0 : ends_.back(); }

  /// Of any batch that has rows.
  Index fewest_columns() const;

  /// A block has rows of only one batch.
  Index end_of_block(Index begin, Index block_rows) const;

  /// Calls visit(block) for the rows in [begin, end), at most `block_rows` at a time.
  template <class Visit>
  void pack(Packer& packer, Index begin, Index end, Index block_rows, Visit visit) const {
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

 private:
  std::span<const Batch> batches_;
  SmallVector<Index> ends_;
};

/// What a kind of pass asks of its cuts.
struct Grain {
  Index block_rows;
  Index least_run_rows = 0;  ///< Enough to pay for starting and merging a run's result.
  Index result_bytes = 0;
  bool may_halve = true;  ///< The blocks, where that suits the caches.
};

/// The cuts depend on the number of rows and on the design, and never on the threads.
struct Cuts {
  Cuts(Index rows, const Layout& layout, Grain grain);

  Index runs, run_rows, block_rows;
  Index blocks_per_checkpoint;
  Index backlog;
};

/// Each thread has a consumer from make_consumer(). That gets add(block) for each block of a run
/// and then finish(), whose results reach `merge` in row order. The rows' tally joins `total`.
template <class MakeConsumer, class Merge>
void run_pass(Team& team, const RowRange& range, const PackingRules& rules, const Cuts& cuts,
              Tally& total, MakeConsumer make_consumer, Merge merge) {
  const auto make_worker = [&] {
    return [&, packer = Packer(team.kernels(), rules, cuts.block_rows),
            consumer = make_consumer()](Index run) mutable {
      const Index begin = run * cuts.run_rows, end = std::min(begin + cuts.run_rows, range.rows());
      Index blocks = 0;
      range.pack(packer, begin, end, cuts.block_rows, [&](const Block& block) {
        consumer.add(block);
        if (++blocks == cuts.blocks_per_checkpoint) {
          blocks = 0;
          team.checkpoint();
        }
      });
      return std::pair(consumer.finish(), packer.take_tally());
    };
  };
  team.reduce_in_order(cuts.runs, cuts.backlog, make_worker, [&](auto&& result) {
    merge(std::move(result.first));
    total.merge(result.second);
  });
}

/// run_pass over a whole source. Batches beyond row `most_rows` are stale data.
template <class MakeConsumer, class Merge>
Tally pass_over(Team& team, const Source& source, const PackingRules& rules, Grain grain,
                MakeConsumer make_consumer, Merge merge,
                Index most_rows = std::numeric_limits<Index>::max()) {
  Tally tally(rules.layout);
  const auto visit = [&](std::span<const Batch> batches) {
    const RowRange range(batches);
    for (const Batch& batch : batches) {
      if (batch.rows > most_rows - batch.first_row) throw StaleDataError();
    }
    const Cuts cuts(range.rows(), rules.layout, grain);
    run_pass(team, range, rules, cuts, tally, make_consumer, merge);
  };
  source.read(std::cref(visit));
  return tally;
}

}  // namespace gramian::detail
