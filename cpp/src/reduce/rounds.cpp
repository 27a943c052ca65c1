// Each run of rows needs its own p x p sums, so a wide model has few runs. In a round, each thread
// packs one block of a run, and then the threads share out the tiles. Every tile still takes the
// blocks in row order.

#include "reduce/rounds.hpp"

namespace gramian::detail {
namespace {

// Enough that the threads finish a round nearly together.
constexpr Index shares_per_thread = 8;

struct PackedBlock {
  PackedBlock(const GramPlan& plan, const PackingRules& rules, Index block_rows)
      : packer(plan.kernels, rules, block_rows), reducer(plan, block_rows) {}

  Packer packer;
  GramReducer reducer;
  const Block* block = nullptr;
};

}  // namespace

GramSums reduce_in_rounds(Team& team, const RowRange& range, const PackingRules& rules,
                          const GramPlan& plan, const Cuts& cuts, Index run, Tally& total) {
  const Tiling& tiling = plan.dense.tiling();
  const Index shares = shares_per_thread * team.threads(), block_rows = cuts.block_rows;
  GramSums sums{Buffer<double>(tiling.length()), plan.tables.zeros()};
  Tally tally(rules.layout);
  std::vector<std::optional<PackedBlock>> round(team.threads());

  const Index end = std::min((run + 1) * cuts.run_rows, range.rows());
  for (Index begin = run * cuts.run_rows; begin < end;) {
    SmallVector<Index> edges{begin};
    while (begin < end && edges.size() <= round.size()) {
      edges.push_back(begin = std::min(range.end_of_block(begin, block_rows), end));
    }
    const auto blocks = std::span(round).first(edges.size() - 1);
    team.for_each(std::ssize(blocks), true, [&](Index b) {
      PackedBlock& own = blocks[b] ? *blocks[b] : blocks[b].emplace(plan, rules, block_rows);
      range.pack(own.packer, edges[b], edges[b + 1], block_rows,
                 [&](const Block& block) { own.reducer.prepare(*(own.block = &block)); });
    });
    team.for_each(1 + shares, true, [&](Index task) {
      for (auto& each : blocks) {
        if (task == 0) {
          tally.merge(each->packer.take_tally());
          each->reducer.add_cells(sums.cells, *each->block);
        } else {
          each->reducer.add_tiles(sums.dense.data(), *each->block, tiling.share(task - 1, shares));
        }
      }
    });
  }
  total.merge(tally);
  return sums;
}

}  // namespace gramian::detail
