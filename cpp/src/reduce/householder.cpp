// Tall-skinny QR. Each run's rows are reflected into one triangle R. The triangles are combined as
// the double-double sum of their R'R, which loses nothing that float64 reflections would keep, and
// gives the same mergeable summary as the other routes.

#include <cmath>

#include "reduce/routes.hpp"
#include "reduce/tiling.hpp"

namespace gramian::detail {
namespace {

constexpr Index householder_block_rows = 256;

// Squaring a triangle costs as much as reflecting 0.4 rows per column.
constexpr Index least_run_rows_per_column = 8;

class HouseholderReducer {
 public:
  HouseholderReducer(const Kernels& kernels, const Layout& layout, const Tiling& tiling,
                     Index block_rows)
      : kernels_(kernels),
        layout_(layout),
        tiling_(tiling),
        triangle_(layout.width, layout.width),
        expanded_(layout.groups.empty() ? 0 : layout.width, block_rows) {}

  void add(const Block& block) {
    kernels_.absorb_block(layout_.groups.empty() ? block.packed : expand(block), triangle_[0],
                          triangle_.stride(), block.next);
  }

  Buffer<double> finish() {
    const Index width = layout_.width, height = round_up(width, max_lanes);
    Buffer<double> sums(tiling_.length());
    std::vector<double> norms(width);
    for (Index top = 0; top < height; top += householder_block_rows) {
      const Index rows = std::min(householder_block_rows, height - top);
      for (Index j = 0; j < width; ++j) {
        norms[j] = std::sqrt(kernels_.dot(triangle_[j] + top, triangle_[j] + top, rows));
      }
      kernels_.add_exact_gram({triangle_[0] + top, triangle_.stride(), width, rows}, {},
                              norms.data(), tiling_.tiles(), sums.data(), {});
    }
    kernels_.fill(triangle_[0], 0, width * triangle_.stride());
    return sums;
  }

 private:
  /// The block with a column for every cell.
  Columns expand(const Block& block) {
    const Index rows = block.packed.rows;
    for (Index j = 0; j < layout_.width; ++j) {
      if (j < layout_.dense) {
        std::copy_n(block.column(j), rows, expanded_[j]);
      } else {
        kernels_.fill(expanded_[j], 0, rows);
      }
    }
    for (std::size_t g = 0; g < layout_.groups.size(); ++g) {
      const CellGroup& group = layout_.groups[g];
      for (Index row = 0; row < rows; ++row) {
        expanded_[group.first + block.cells[g][row]][row] = block.column(group.carrier)[row];
      }
    }
    return {expanded_[0], expanded_.stride(), layout_.width, rows};
  }

  const Kernels& kernels_;
  const Layout& layout_;
  const Tiling& tiling_;
  Matrix triangle_, expanded_;  ///< Both by columns.
};

}  // namespace

void reduce_by_householder(Team& team, const RowRange& range, Missing missing, Moments& moments) {
  const Kernels& kernels = team.kernels();
  const Layout& layout = *moments.layout;
  const Tiling tiling(layout.width, householder_block_rows, kernels.exact_tile, kernels.lanes);
  const Cuts cuts(range.rows(), layout,
                  {householder_block_rows, least_run_rows_per_column * layout.width,
                   tiling.length() * Index{sizeof(double)}});

  Buffer<double> total(tiling.length());
  moments.threads = team.threads_for(cuts.runs);
  moments.tally = run_pass(
      team, range, {layout, moments.scaling, missing, Reading::everything, true, true}, cuts,
      [&] { return HouseholderReducer(kernels, layout, tiling, cuts.block_rows); },
      [&](const Buffer<double>& run) {
        kernels.add_sums(total.data(), run.data(), tiling.length());
      });
  tiling.unpack(total.data(), moments.cross);
}

}  // namespace gramian::detail
