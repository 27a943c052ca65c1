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

  /// Calls visit(block) for the rows in [begin, end), at most `block_rows` at a time.
  void pack(Packer& packer, Index begin, Index end, Index block_rows,
            const std::function<void(const Block&)>& visit) const;

 private:
  std::span<const Batch> batches_;
  std::vector<Index> ends_;
};

/// What a kind of pass asks of its cuts.
struct Grain {
  Index block_rows;
  Index least_run_rows = 0;  ///< Enough to pay for starting and merging a run's result.
  Index result_bytes = 0;
};

/// The cuts depend on the number of rows and on the design, and never on the threads.
struct Cuts {
  Cuts(Index rows, const Layout& layout, Grain grain);

  Index runs, run_rows, block_rows;
  Index blocks_per_checkpoint;
  Index backlog;
};

/// Each thread has a consumer from make_consumer(). That gets add(block) for each block of a run
/// and then finish(), whose results reach `merge` in row order.
template <class MakeConsumer, class Merge>
Tally run_pass(Team& team, const RowRange& range, const PackingRules& rules, const Cuts& cuts,
               MakeConsumer make_consumer, Merge merge) {
  Tally total(rules.layout);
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
  return total;
}

/// run_pass over a whole source. Batches beyond row `most_rows` are stale data.
template <class MakeConsumer, class Merge>
Tally pass_over(Team& team, const Source& source, const PackingRules& rules, Grain grain,
                MakeConsumer make_consumer, Merge merge,
                Index most_rows = std::numeric_limits<Index>::max()) {
  Tally tally(rules.layout);
  source.read([&](std::span<const Batch> batches) {
    const RowRange range(batches);
    for (const Batch& batch : batches) {
      if (batch.rows > most_rows - batch.first_row) throw StaleDataError();
    }
    const Cuts cuts(range.rows(), rules.layout, grain);
    tally.merge(run_pass(team, range, rules, cuts, make_consumer, merge));
  });
  return tally;
}

}  // namespace gramian::detail
