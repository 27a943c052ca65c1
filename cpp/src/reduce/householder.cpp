// Tall-skinny QR. Each run's rows are reflected into one triangle R. The triangles are combined as
// the double-double sum of their R'R, which loses nothing that float64 reflections would keep, and
// gives the same mergeable summary as the other routes.

#include "pack/expander.hpp"
#include "reduce/dense_gram.hpp"
#include "reduce/routes.hpp"

namespace gramian::detail {
namespace {

constexpr Index householder_block_rows = 256;

// Squaring a triangle costs as much as reflecting 0.4 rows per column.
constexpr Index least_reflected_rows_per_column = 8;

struct HouseholderReducer {
  const Kernels& kernels;
  const DenseGram& gram;
  Index width;
  Expander expander;
  Matrix triangle{width, width};  ///< By columns.

  void add(const Block& block) {
    kernels.qr_update(expander.expand(block), triangle[0], triangle.stride(), block.next);
  }

  Buffer<double> finish() {
    Buffer<double> sums, scratch = gram.make_scratch(width);
    gram.add(sums, {triangle[0], triangle.stride(), width, round_up(width, max_lanes)}, scratch);
    kernels.fill(triangle[0], 0, width * triangle.stride());
    return sums;
  }
};

}  // namespace

void reduce_by_householder(Team& team, const RowRange& range, Missing missing, Moments& moments) {
  const Layout& layout = *moments.layout;
  const DenseGram gram(team.kernels(), layout.width, true);
  const Cuts cuts(range.rows(), layout,
                  {householder_block_rows, least_reflected_rows_per_column * layout.width,
                   gram.length() * Index{sizeof(double)}, false});

  Buffer<double> total;
  moments.threads = team.threads_for(cuts.runs);
  run_pass(
      team, range,
      {.layout = layout,
       .scaling = moments.scaling,
       .missing = missing,
       .times_root_weights = true,
       .for_summary = true},
      cuts, moments.tally,
      [&] {
        return HouseholderReducer{team.kernels(), gram, layout.width, {layout, cuts.block_rows}};
      },
      [&](Buffer<double> run) { gram.merge(total, std::move(run)); });
  gram.unpack(team, total, moments.cross);
}

}  // namespace gramian::detail
