#include "reduce/gram.hpp"

#include "reduce/routes.hpp"

namespace gramian::detail {
namespace {

// Clearing and merging a run's sums then costs about 1% of the run.
constexpr Index least_run_rows_per_column = 8;

struct RunReducer {
  GramReducer reducer;
  GramSums sums = {};

  void add(const Block& block) { reducer.add(sums, block); }
  GramSums finish() { return std::exchange(sums, {}); }
};

}  // namespace

GramPlan::GramPlan(const Kernels& kernel_set, const Layout& of, bool exact)
    : kernels(kernel_set),
      layout(of),
      dense(kernels, layout.dense, exact, layout.first_response),
      tables(kernels, layout) {}

Grain GramPlan::grain(Index rows, Index copies) const {
  // Too few rows for two such runs are still worth two threads.
  const Index for_dense =
      std::min(copies * std::max(least_run_rows_per_column * layout.dense, 4 * dense.block_rows()),
               rows / 2);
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

void GramPlan::unpack(const GramSums& sums, SymmetricMatrix& cross) const {
  if (sums.dense.empty()) return;
  dense.unpack(sums.dense, cross);
  tables.unpack(sums.cells, cross);
}

GramReducer::GramReducer(const GramPlan& plan, Index block_rows)
    : plan_(plan),
      dense_scratch_(plan.dense.make_scratch(block_rows)),
      cell_scratch_(plan.tables.make_scratch(block_rows)) {}

void GramReducer::add(GramSums& sums, const Block& block) {
  if (sums.dense.empty()) sums.cells = plan_.tables.zeros();
  const Planes weighted = block.weights && plan_.dense.exact() ? weigh(block) : Planes{};
  plan_.tables.add(sums.cells, block, weighted, cell_scratch_.data());
  plan_.dense.add(sums.dense, block.packed, dense_scratch_, weighted, block.next);
}

Planes GramReducer::weigh(const Block& block) {
  // The kernels take both at one stride.
  if (weighted_.high.stride() != block.packed.stride)
    weighted_ = WideMatrix(block.packed.count, block.packed.stride);
  for (Index j = 0; j < block.packed.count; ++j) {
    plan_.kernels.multiply_exactly(weighted_.high[j], weighted_.low[j], block.column(j),
                                   block.weights, block.packed.rows);
  }
  return weighted_.at(0, 0);
}

void reduce_by_gram(Team& team, const RowRange& range, Missing missing, Moments& moments) {
  const Layout& layout = *moments.layout;
  const bool exact = moments.method == Method::precise;
  const GramPlan plan(team.kernels(), layout, exact);
  const Cuts cuts(range.rows(), layout, plan.grain(range.rows()));

  GramSums total;
  moments.threads = team.threads_for(cuts.runs);
  moments.tally = run_pass(
      team, range, {layout, moments.scaling, missing, Reading::everything, !exact, true}, cuts,
      [&] { return RunReducer{{plan, cuts.block_rows}}; },
      [&](GramSums run) { plan.merge(total, std::move(run)); });
  plan.unpack(total, moments.cross);
}

}  // namespace gramian::detail
