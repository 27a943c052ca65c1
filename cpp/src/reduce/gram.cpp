// Blocked normal equations, with float64 or exact products.

#include <cmath>

#include "reduce/cell_tables.hpp"
#include "reduce/routes.hpp"
#include "reduce/tiling.hpp"

namespace gramian::detail {
namespace {

// Each lane sums a block's share in float64, so longer blocks would raise rounded_sum_error.
constexpr Index gram_block_rows = 256;

struct GramSums {
  Buffer<double> dense;
  CellSums cells;
};

class GramReducer {
 public:
  GramReducer(const Kernels& kernels, const Moments& moments, const Tiling& tiling,
              const CellTables& tables, Index block_rows)
      : kernels_(kernels),
        layout_(*moments.layout),
        tiling_(tiling),
        tables_(tables),
        exact_(moments.method == Method::precise),
        norms_(layout_.dense),
        scratch_(tables.make_scratch(block_rows)) {
    if (exact_ && layout_.weighted()) weighted_ = WideMatrix(layout_.packed(), block_rows);
  }

  void add(const Block& block) {
    if (sums_.dense.empty()) sums_ = {Buffer<double>(tiling_.length()), tables_.zeros()};
    const Columns dense = block.first_columns(layout_.dense);
    const Planes weighted = weighted_.wide() ? weigh(block) : Planes{};
    if (exact_) {
      for (Index j = 0; j < dense.count; ++j) {
        const double* times_weights = weighted.high ? weighted_.high[j] : block.column(j);
        norms_[j] = std::sqrt(kernels_.dot(block.column(j), times_weights, dense.rows));
      }
      kernels_.add_exact_gram(dense, weighted, norms_.data(), tiling_.tiles(), sums_.dense.data(),
                              block.next);
    } else {
      kernels_.add_rounded_gram(dense, tiling_.tiles(), sums_.dense.data(), block.next);
    }
    tables_.add(sums_.cells, block, weighted, scratch_.data());
  }

  GramSums finish() { return std::exchange(sums_, {}); }

 private:
  Planes weigh(const Block& block) {
    for (Index j = 0; j < layout_.packed(); ++j) {
      kernels_.multiply_exactly(weighted_.high[j], weighted_.low[j], block.column(j), block.weights,
                                block.packed.rows);
    }
    return weighted_.at(0, 0);
  }

  const Kernels& kernels_;
  const Layout& layout_;
  const Tiling& tiling_;
  const CellTables& tables_;
  bool exact_;
  std::vector<double> norms_;
  Buffer<double> scratch_;
  WideMatrix weighted_;
  GramSums sums_;
};

}  // namespace

void reduce_by_gram(Team& team, const RowRange& range, Missing missing, Moments& moments) {
  const Kernels& kernels = team.kernels();
  const Layout& layout = *moments.layout;
  const bool exact = moments.method == Method::precise;
  const Tiling tiling(layout.dense, gram_block_rows,
                      exact ? kernels.exact_tile : kernels.rounded_tile, kernels.lanes);
  const CellTables tables(kernels, layout);
  const Index sums_bytes = (tiling.length() + tables.length()) * Index{sizeof(double)};
  const Cuts cuts(range.rows(), layout, {gram_block_rows, tables.length(), sums_bytes});

  GramSums total;
  moments.threads = team.threads_for(cuts.runs);
  moments.tally = run_pass(
      team, range, {layout, moments.scaling, missing, Reading::everything, !exact, true}, cuts,
      [&] { return GramReducer(kernels, moments, tiling, tables, cuts.block_rows); },
      [&](GramSums run) {
        if (total.dense.empty()) {
          total = std::move(run);
        } else {
          kernels.add_sums(total.dense.data(), run.dense.data(), tiling.length());
          tables.merge(total.cells, run.cells);
        }
      });
  tiling.unpack(total.dense.data(), moments.cross);
  tables.unpack(total.cells, moments.cross);
}

}  // namespace gramian::detail
