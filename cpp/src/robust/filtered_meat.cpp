// Each run filters its own rows, and hands over its first and last few. The outputs that straddle
// two runs are made from those as the runs merge.

#include <numeric>

#include "pack/expander.hpp"
#include "reduce/dense_gram.hpp"
#include "robust/meats.hpp"

namespace gramian::detail {
namespace {

// A few seconds' work.
constexpr Index most_repeated_rows = 200'000'000;

/// Takes rows in order, and sums the products of every output whose inputs it has all had.
class FilterStream {
 public:
  FilterStream(const DenseGram& gram, Filter filter, Index width)
      : gram_(gram),
        filter_(filter),
        width_(width),
        flush_rows_(filter.reach + std::max(filter.reach, row_block_rows)),
        pending_{Matrix(width, flush_rows_ + std::max(filter.reach, row_block_rows))},
        outputs_(width, pending_.columns.stride()),
        scratch_(gram.make_scratch(outputs_.stride())) {}

  /// Adds `rows` rows, no more than a block or the reach. write(j, to) gives them for column j.
  template <class Write>
  void push(Index rows, Write write) {
    for (Index j = 0; j < width_; ++j) write(j, pending_.columns[j] + pending_.rows);
    pending_.rows += rows;
    if (pending_.rows >= flush_rows_) flush();
  }

  void push(const Stretch& stretch) {
    push(stretch.rows,
         [&](Index j, double* to) { std::copy_n(stretch.columns[j], stretch.rows, to); });
  }

  /// Adds what lies beyond the end at which `edge` has its `row`.
  void pad(const Stretch& edge, Index row) {
    const bool repeats = filter_.kind == Filter::difference_of_rows;
    push(filter_.reach, [&](Index j, double* to) {
      std::fill_n(to, filter_.reach, repeats ? edge.columns[j][row] : 0);
    });
  }

  /// Sums what it can, and keeps only the rows that later outputs need.
  void flush() {
    if (!head_) head_ = first_rows(std::min(pending_.rows, filter_.reach));
    const Index count = pending_.rows - filter_.reach;
    if (count <= 0) return;
    const Index padded = round_up(count, max_lanes);
    for (Index j = 0; j < width_; ++j) {
      double* column = pending_.columns[j];
      apply_filter(outputs_[j], column, count);
      std::fill(outputs_[j] + count, outputs_[j] + padded, 0);
      std::copy(column + count, column + pending_.rows, column);
    }
    gram_.add(sums_, {outputs_[0], outputs_.stride(), width_, padded}, scratch_);
    pending_.rows = filter_.reach;
  }

  /// Takes the two ends of rows whose own outputs were summed elsewhere.
  void join(const Stretch& head, const Stretch& tail) {
    push(head);
    if (tail.rows < filter_.reach) return;
    flush();
    pending_.rows = 0;
    push(tail);
  }

  struct Result {
    Buffer<double> sums;
    Stretch head, tail;
  };

  Result finish() {
    flush();
    Result result{std::exchange(sums_, {}), *std::exchange(head_, {}), first_rows(pending_.rows)};
    pending_.rows = 0;
    return result;
  }

 private:
  Stretch first_rows(Index rows) const {
    Stretch stretch{Matrix(width_, rows), rows};
    for (Index j = 0; j < width_; ++j) {
      std::copy_n(pending_.columns[j], rows, stretch.columns[j]);
    }
    return stretch;
  }

  void apply_filter(double* to, const double* from, Index count) const {
    const Index reach = filter_.reach;
    if (filter_.kind == Filter::moving_sum_of_scores && gram_.exact()) {
      DoubleDouble sum = std::accumulate(from, from + reach, DoubleDouble());
      for (Index i = 0; i < count; ++i) {
        to[i] = (sum += from[i + reach]).high;
        sum += -from[i];
      }
    } else if (filter_.kind == Filter::moving_sum_of_scores) {
      // The sum restarts at each flush, so its rounding cannot build up.
      double sum = std::accumulate(from, from + reach + 1, 0.0);
      to[0] = sum;
      for (Index i = 1; i < count; ++i) to[i] = sum += from[i + reach] - from[i - 1];
    } else if (reach == 1) {
      for (Index i = 0; i < count; ++i) to[i] = from[i + 1] - from[i];
    } else {
      for (Index i = 0; i < count; ++i)
        to[i] = (from[i + 2] - from[i + 1]) - (from[i + 1] - from[i]);
    }
  }

  const DenseGram& gram_;
  Filter filter_;
  Index width_, flush_rows_;
  Stretch pending_;
  std::optional<Stretch> head_;
  Matrix outputs_;
  Buffer<double> scratch_, sums_;
};

struct RunFilter {
  double weight_scale;
  bool of_scores;
  Evaluator rows;
  Expander expander;
  FilterStream stream;
  Buffer<double> multipliers = Buffer<double>(row_block_rows);
  std::vector<Index> taken = {};

  void add(const Block& block) {
    rows.evaluate(block);
    const Columns columns = expander.expand(block);
    const double* weights = block.precision_weights_or_keep();
    const auto push_taken = [&](bool consecutive) {
      stream.push(std::ssize(taken), [&](Index j, double* to) {
        const double *from = columns.data + j * columns.stride, *by = multipliers.data();
        if (consecutive) {
          for (Index i = 0; i < block.rows; ++i) to[i] = from[i] * by[i];
        } else {
          for (Index i = 0; i < std::ssize(taken); ++i) to[i] = from[taken[i]] * by[i];
        }
      });
      taken.clear();
    };
    for (Index i = 0; i < block.rows; ++i) {
      if (block.keep[i] == 0) continue;
      const double weight = weights[i] * weight_scale;
      const double multiplier = of_scores ? weight * rows.packed_residual(i) : std::sqrt(weight);
      for (double copies = block.frequencies ? block.frequencies[i] : 1; copies > 0; --copies) {
        if (std::ssize(taken) == row_block_rows) push_taken(false);
        multipliers[taken.size()] = multiplier;
        taken.push_back(i);
      }
    }
    push_taken(!block.frequencies && std::ssize(taken) == block.rows);
  }

  FilterStream::Result finish() { return stream.finish(); }
};

}  // namespace

void require_few_copies(const Fit& fit) {
  if (fit.statistics().observations <= most_repeated_rows) return;
  throw DataError(
      "correlation over time takes each row as often as its frequency says, and these add up to "
      "more than " +
      std::to_string(most_repeated_rows));
}

std::vector<FilterJob::Shard> FilterJob::sum(Team& team, const Source& source) const {
  const bool of_scores = filter.kind == Filter::moving_sum_of_scores;
  DominantRows own = dominant;
  const RowModel model(team, *fit, {.values = of_scores, .dominant = &own});
  const Layout& layout = *model.factorization.moments->layout;
  const Kernels& kernels = team.kernels();
  const DenseGram gram(kernels, layout.width, exact);
  const Grain grain{row_block_rows, 8 * std::max(layout.width, filter.reach),
                    (gram.length() + 2 * filter.reach * layout.width) * Index{sizeof(double)}};

  Buffer<double> total;
  FilterStream seams(gram, filter, layout.width);
  pass_over_fitted_rows(
      team, model.factorization, source, packed_as_fitted(model.factorization), grain,
      [&] {
        return RunFilter{model.factorization.moments->scaling.weight_scale,
                         of_scores,
                         {kernels, model},
                         {layout, row_block_rows},
                         {gram, filter, layout.width}};
      },
      [&](FilterStream::Result run) {
        gram.merge(total, std::move(run.sums));
        if (run.head.rows > 0) seams.join(run.head, run.tail);
      });
  FilterStream::Result ends = seams.finish();
  gram.merge(total, std::move(ends.sums));
  std::vector<Shard> shards;
  shards.push_back({SymmetricMatrix(layout.width), std::move(ends.head), std::move(ends.tail)});
  if (!total.empty()) gram.unpack(team, total, shards[0].cross);
  return shards;
}

void FilterJob::merge(std::vector<Shard>& shards, std::vector<Shard> later) const {
  for (Shard& shard : later) {
    shards[0].cross.add(std::exchange(shard.cross, SymmetricMatrix()));
    shards.push_back(std::move(shard));
  }
}

SymmetricMatrix FilterJob::finish(Team& team, std::vector<Shard> shards) const {
  const Index width = fit->factorization().moments->layout->width;
  const DenseGram gram(team.kernels(), width, exact);
  FilterStream seams(gram, filter, width);
  const Stretch* last = nullptr;
  for (const Shard& shard : shards) {
    if (shard.head.rows == 0) continue;
    if (!last) seams.pad(shard.head, 0);
    seams.join(shard.head, shard.tail);
    last = &shard.tail;
  }
  if (last) seams.pad(*last, last->rows - 1);
  SymmetricMatrix cross(width);
  if (const Buffer<double> sums = seams.finish().sums; !sums.empty())
    gram.unpack(team, sums, cross);
  cross.add(shards[0].cross);
  return cross;
}

SymmetricMatrix sum_over_filtered_rows(const MeatPass& pass, Filter filter) {
  if (pass.fit.factorization().moments->layout->design.frequencies) require_few_copies(pass.fit);
  return run_job(pass.team, pass.source, FilterJob{pass.fit, pass.exact, filter, pass.dominant});
}

}  // namespace gramian::detail
