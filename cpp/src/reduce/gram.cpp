#include "reduce/gram.hpp"

namespace gramian::detail {
namespace {

// Clearing and merging a run's sums then costs about 1% of the run.
constexpr Index least_run_rows_per_column = 8;

}  // namespace

GramPlan::GramPlan(const Kernels& kernel_set, const Layout& of, bool exact,
                   std::span<const char> wanted)
    : kernels(kernel_set),
      layout(of),
      dense(kernels, layout.dense, exact, layout.first_response, wanted),
      tables(kernels, layout) {}

Grain GramPlan::grain(Index rows, Index copies) const {
  // Too few rows for two such runs are still worth two threads.
  const Index for_dense =
      std::min(copies * std::max(least_run_rows_per_column * layout.dense, 4 * dense.block_rows()),
               std::max(rows / 2, layout.dense));
  return {dense.block_rows(), std::max(for_dense, copies * tables.length()),
          copies * (dense.length() + tables.length()) * Index{sizeof(double)}};
}

void GramPlan::merge(GramSums& sums, GramSums other) const {
  if (sums.dense.empty()) {
    sums = std::move(other);
  } else if (!other.dense.empty()) {
    dense.merge(sums.dense, std::move(other.dense));
    tables.merge(sums.cells, other.cells);
  }
}

void GramPlan::unpack(Team& team, const GramSums& sums, SymmetricMatrix& cross) const {
  if (sums.dense.empty()) return;
  dense.unpack(team, sums.dense, cross);
  tables.unpack(sums.cells, cross);
}

GramReducer::GramReducer(const GramPlan& plan, Index block_rows)
    : plan_(plan),
      dense_scratch_(plan.dense.make_scratch(block_rows)),
      cell_scratch_(plan.tables.make_scratch(block_rows)) {}

void GramReducer::add(GramSums& sums, const Block& block) {
  if (sums.dense.empty()) sums.cells = plan_.tables.zeros();
  weigh(block);
  add_cells(sums.cells, block);
  plan_.dense.add(sums.dense, block.packed, dense_scratch_, weighted_, block.next);
}

void GramReducer::prepare(const Block& block) {
  weigh(block);
  plan_.dense.prepare(block.packed, dense_scratch_, weighted_);
}

void GramReducer::add_cells(CellSums& sums, const Block& block) {
  plan_.tables.add(sums, block, weighted_, cell_scratch_.data());
}

void GramReducer::add_tiles(double* sums, const Block& block, TileList tiles) const {
  plan_.dense.add_tiles(sums, block.packed, dense_scratch_, weighted_, tiles);
}

void GramReducer::weigh(const Block& block) {
  weighted_ = {};
  if (!block.weights || !plan_.dense.exact()) return;
  // The kernels take both at one stride.
  if (weighted_cells_.high.stride() != block.packed.stride)
    weighted_cells_ = WideMatrix(block.packed.count, block.packed.stride);
  for (Index j = 0; j < block.packed.count; ++j) {
    plan_.kernels.multiply_exactly(weighted_cells_.high[j], weighted_cells_.low[j], block.column(j),
                                   block.weights, block.packed.rows);
  }
  weighted_ = weighted_cells_.at(0, 0);
}

}  // namespace gramian::detail
