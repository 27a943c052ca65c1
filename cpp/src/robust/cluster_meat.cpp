#include "reduce/dense_gram.hpp"
#include "robust/meats.hpp"

namespace gramian::detail {
namespace {

// The clusters' scores may take 32 MB a thread, or 16 bytes a row. More clusters than that are
// taken in several passes, at most p, so memory is O(n) and time O(n p^2) however many there are.
constexpr Index least_table_length = Index{4} << 20, table_length_per_row = 2;

/// The scores of clusters [first, first + count), and in one more place those of all other rows.
struct ScoreTables {
  Index first, count, dense_width, cells;

  Index dense_length() const { return 2 * (count + 1) * dense_width; }
  Index cell_length() const { return 2 * (count + 1) * cells; }
};

struct Scores {
  Buffer<double> dense;  ///< Laid out as tiles' sums are.
  Buffer<double> cells;  ///< (high, low) pairs.
  std::vector<char> used;
  std::optional<Index> first_uncoded_row;
};

struct ScoreSummer {
  const Kernels& kernels;
  const Layout& layout;
  std::span<const std::int32_t> codes;
  ScoreTables tables;
  Evaluator rows;
  Buffer<double> row_major = Buffer<double>(row_block_rows * tables.dense_width);
  Buffer<double> multipliers = Buffer<double>(row_block_rows);
  Buffer<std::int32_t> places = Buffer<std::int32_t>(row_block_rows);
  Scores run = {};

  void add(const Block& block) {
    if (run.used.empty()) {
      run = {Buffer<double>(tables.dense_length()),
             Buffer<double>(tables.cell_length()),
             std::vector<char>(tables.count + 1),
             {}};
    }
    rows.evaluate(block);
    const double* counted = block.weights_or_keep();
    for (Index i = 0; i < block.packed.rows; ++i) {
      multipliers[i] = counted[i] != 0 ? counted[i] * rows.packed_residual(i) : 0;
    }
    for (Index i = 0; i < block.rows; ++i) {
      const Index code = codes[block.first_row + i], place = code - tables.first;
      const bool kept = block.keep[i] != 0;
      if (kept && code < 0 && !run.first_uncoded_row) run.first_uncoded_row = block.first_row + i;
      const Index at = kept && place >= 0 && place < tables.count ? place : tables.count;
      places[i] = static_cast<std::int32_t>(at);
      run.used[at] = true;
    }
    kernels.scale_rows(block.packed, multipliers.data());
    kernels.to_row_major(block.first_columns(layout.first_response), row_major.data(),
                         tables.dense_width);
    kernels.add_rows_by_cell(run.dense.data(), {places.data(), nullptr, nullptr}, row_major.data(),
                             tables.dense_width, block.rows);
    for (std::size_t g = 0; g < layout.groups.size(); ++g) {
      const CellGroup& group = layout.groups[g];
      kernels.add_by_cell_pair(run.cells.data() + 2 * (group.first - layout.dense),
                               {places.data(), block.keep, nullptr}, tables.cells, block.cells[g],
                               block.column(group.carrier), block.rows);
    }
  }

  Scores finish() { return std::exchange(run, {}); }
};

Scores sum_scores(const MeatPass& pass, const RowModel& model, std::span<const std::int32_t> codes,
                  const ScoreTables& tables) {
  const Kernels& kernels = pass.team.kernels();
  const Index length = tables.dense_length() + tables.cell_length();
  // A row costs as much as clearing and merging 16 sums, so this keeps that under a quarter.
  const Grain grain{row_block_rows, std::min(length / 4, std::ssize(codes) / 2),
                    length * Index{sizeof(double)}};
  Scores total;
  pass_over_fitted_rows(
      pass.team, model.factorization, pass.source, packed_as_fitted(model.factorization), grain,
      [&] {
        return ScoreSummer{
            kernels, *model.factorization.moments->layout, codes, tables, {kernels, model}};
      },
      [&](Scores run) {
        if (total.used.empty()) {
          total = std::move(run);
          return;
        }
        kernels.add_sums(total.dense.data(), run.dense.data(), tables.dense_length());
        add_pairs(total.cells, run.cells);
        for (Index c = 0; c < tables.count; ++c) total.used[c] |= run.used[c];
        if (!total.first_uncoded_row) total.first_uncoded_row = run.first_uncoded_row;
      });
  if (total.first_uncoded_row) {
    throw DataError("the cluster of row " + std::to_string(*total.first_uncoded_row) +
                    " is missing, and that row is part of the fit");
  }
  return total;
}

/// Adds the cross-products of the clusters' scores.
void add_products(Team& team, const Layout& layout, const DenseGram& gram,
                  const ScoreTables& tables, const Scores& scores, Buffer<double>& total) {
  const Index lanes = team.kernels().lanes, block_rows = gram.block_rows();
  const Index task_rows = round_up(std::max<Index>(8 * layout.width, 4096), block_rows);
  const auto make_worker = [&] {
    return [&, block = Matrix(layout.width, block_rows),
            scratch = gram.make_scratch(block_rows)](Index task) mutable {
      Buffer<double> sums;
      const Index end = std::min((task + 1) * task_rows, tables.count);
      for (Index top = task * task_rows; top < end; top += block_rows) {
        const Index rows = std::min(block_rows, end - top);
        if (rows < block_rows) std::fill(block[0], block[layout.width], 0);
        for (Index i = 0; i < rows; ++i) {
          const double* dense = scores.dense.data() + 2 * (top + i) * tables.dense_width;
          const double* cells = scores.cells.data() + 2 * (top + i) * tables.cells;
          for (Index j = 0; j < layout.first_response; ++j) {
            block[j][i] = grouped_sum(dense, j, lanes).high;
          }
          for (Index j = 0; j < tables.cells; ++j) block[layout.dense + j][i] = cells[2 * j];
        }
        gram.add(sums, {block[0], block.stride(), layout.width, round_up(rows, max_lanes)},
                 scratch);
      }
      return sums;
    };
  };
  team.reduce_in_order(ceil_div(tables.count, task_rows), 2, make_worker,
                       [&](Buffer<double> sums) { gram.merge(total, std::move(sums)); });
}

}  // namespace

SymmetricMatrix sum_over_clusters(const MeatPass& pass, std::span<const std::int32_t> codes,
                                  Index& clusters) {
  const RowModel model(pass.fit, {.dominant = &pass.dominant});
  const Layout& layout = *model.factorization.moments->layout;
  const DenseGram gram(pass.team.kernels(), layout.width, pass.exact);
  const Index dense_width = round_up(layout.first_response, pass.team.kernels().lanes);
  const Index cells = layout.width - layout.dense;
  const Index most_length = std::max(least_table_length, table_length_per_row * std::ssize(codes));
  const Index per_pass = ceil_div(most_length, 2 * (dense_width + cells));
  const Index coded = code_count(codes);

  Buffer<double> total;
  clusters = 0;
  for (Index first = 0; first < coded; first += per_pass) {
    const ScoreTables tables{first, std::min(per_pass, coded - first), dense_width, cells};
    const Scores scores = sum_scores(pass, model, codes, tables);
    clusters += std::count(scores.used.begin(), scores.used.end() - 1, true);
    add_products(pass.team, layout, gram, tables, scores, total);
  }
  SymmetricMatrix cross(layout.width);
  gram.unpack(pass.team, total, cross);
  return cross;
}

}  // namespace gramian::detail
