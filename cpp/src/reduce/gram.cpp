// Blocked normal equations, with float64 or exact products.

#include <cmath>

#include "kernels/dispatch.hpp"
#include "reduce/cell_tables.hpp"
#include "reduce/routes.hpp"
#include "reduce/tiling.hpp"

namespace gramian::detail {
namespace {

// Each lane sums a block's share in float64, so longer blocks would raise rounded_sum_error.
// Paired sums restart within a block, which can then be longer.
constexpr Index dot_block_rows = 256, paired_block_rows = 512;

// Clearing and merging a run's sums then costs about 1% of the run.
constexpr Index least_run_rows_per_column = 8;

// Below this, balancing a block costs more than pairing its products saves.
constexpr Index fewest_paired_columns = 224;

enum class Products { rounded, paired, exact };

Products products_for(const Kernels& kernels, const Moments& moments) {
  if (moments.method == Method::precise) return Products::exact;
  const bool pays = moments.layout->dense >= fewest_paired_columns && has_separate_adders();
  return pays && kernels.add_paired_gram ? Products::paired : Products::rounded;
}

TileShape tile_for(const Kernels& kernels, Products products) {
  if (products == Products::exact) return kernels.exact_tile;
  return products == Products::paired ? kernels.paired_tile : kernels.rounded_tile;
}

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
        products_(products_for(kernels, moments)),
        norms_(layout_.dense),
        scratch_(tables.make_scratch(block_rows)) {
    if (products_ == Products::paired) {
      panels_.resize((block_rows + 2) * round_up(layout_.dense, kernels.paired_tile.height));
    }
    if (products_ == Products::exact && layout_.weighted())
      weighted_ = WideMatrix(layout_.packed(), block_rows);
  }

  void add(const Block& block) {
    if (sums_.dense.empty()) sums_ = {Buffer<double>(tiling_.length()), tables_.zeros()};
    const Columns dense = block.first_columns(layout_.dense);
    const Planes weighted = weighted_.wide() ? weigh(block) : Planes{};
    tables_.add(sums_.cells, block, weighted, scratch_.data());
    if (products_ == Products::exact) {
      for (Index j = 0; j < dense.count; ++j) {
        const double* times_weights = weighted.high ? weighted_.high[j] : block.column(j);
        norms_[j] = std::sqrt(kernels_.dot(block.column(j), times_weights, dense.rows));
      }
      kernels_.add_exact_gram(dense, weighted, norms_.data(), tiling_.tiles(), sums_.dense.data(),
                              block.next);
    } else if (products_ == Products::paired) {
      kernels_.add_paired_gram(dense, panels_.data(), tiling_.tiles(), sums_.dense.data());
    } else {
      kernels_.add_rounded_gram(dense, tiling_.tiles(), sums_.dense.data(), block.next);
    }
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
  Products products_;
  Buffer<double> norms_, scratch_, panels_;
  WideMatrix weighted_;
  GramSums sums_;
};

}  // namespace

void reduce_by_gram(Team& team, const RowRange& range, Missing missing, Moments& moments) {
  const Kernels& kernels = team.kernels();
  const Layout& layout = *moments.layout;
  const Products products = products_for(kernels, moments);
  const bool exact = products == Products::exact;
  const Index block_rows = products == Products::paired ? paired_block_rows : dot_block_rows;
  const Tiling tiling(layout.dense, block_rows, tile_for(kernels, products), kernels.lanes);
  const CellTables tables(kernels, layout);
  const Index sums_bytes = (tiling.length() + tables.length()) * Index{sizeof(double)};
  // Too few rows for two such runs are still worth two threads.
  const Index for_dense = std::min(least_run_rows_per_column * layout.dense, range.rows() / 2);
  const Cuts cuts(range.rows(), layout,
                  {block_rows, std::max(for_dense, tables.length()), sums_bytes});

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
