// Bartlett's weight for two rows, 1 - gap / B, is the share of the windows of length B that hold
// both. So the meat is the integral of S S' / B, where S sums the scores in a window as it slides.
// S changes only when a period enters or leaves, which makes that a sum of O(n) products.

#include <deque>

#include "pack/expander.hpp"
#include "reduce/dense_gram.hpp"
#include "robust/meats.hpp"

namespace gramian::detail {
namespace {

// Scores are put in order 32 MB at a time, or 32 bytes a row if that is more. So memory is O(n),
// and the passes are at most p / 4.
constexpr Index least_table_length = Index{4} << 20, table_length_per_row = 4;

/// Takes one unit's scores after another's, in the order of their times.
class SlidingWindow {
 public:
  SlidingWindow(const DenseGram& gram, Index width, double length)
      : gram_(gram),
        width_(width),
        length_(length),
        high_(width),
        low_(width),
        outputs_(width, gram.block_rows()),
        scratch_(gram.make_scratch(gram.block_rows())) {}

  void add(double time, const double* scores) {
    if (times_.empty() || time > times_.back()) {
      slide_to(time);
      times_.push_back(time);
      periods_.resize(periods_.size() + width_);
    }
    double* period = &*(periods_.end() - width_);
    for (Index j = 0; j < width_; ++j) period[j] += scores[j];
    is_latest_summed_ = false;
  }

  void end_unit() { slide_to(HUGE_VAL); }

  Buffer<double> finish() {
    flush();
    return std::move(sums_);
  }

 private:
  void change_sum(const double* period, double sign) {
    for (Index j = 0; j < width_; ++j) add_pair(high_[j], low_[j], sign * period[j], 0.0);
  }

  /// Times are only ever subtracted from each other, so that large ones lose nothing.
  void slide_to(double time) {
    if (times_.empty()) return;
    if (!std::exchange(is_latest_summed_, true)) change_sum(&*(periods_.end() - width_), 1);
    const double latest = times_.back(), distance = time - latest;
    double covered = 0;
    while (!times_.empty() && length_ - (latest - times_.front()) <= distance) {
      const double leaves = length_ - (latest - times_.front());
      emit(leaves - std::exchange(covered, leaves));
      change_sum(&periods_[oldest_], -1);
      times_.pop_front();
      oldest_ += width_;
    }
    if (!times_.empty()) {
      emit(distance - covered);
    } else {
      std::ranges::fill(high_, 0);
      std::ranges::fill(low_, 0);
    }
    if (2 * oldest_ >= std::ssize(periods_)) {
      periods_.erase(periods_.begin(), periods_.begin() + std::exchange(oldest_, 0));
    }
  }

  void emit(double duration) {
    if (duration <= 0) return;
    const double root = std::sqrt(duration);
    for (Index j = 0; j < width_; ++j) outputs_[j][pending_] = high_[j] * root;
    if (++pending_ == gram_.block_rows()) flush();
  }

  void flush() {
    const Index padded = round_up(pending_, max_lanes);
    for (Index j = 0; j < width_; ++j) std::fill(outputs_[j] + pending_, outputs_[j] + padded, 0);
    if (std::exchange(pending_, 0) == 0) return;
    gram_.add(sums_, {outputs_[0], outputs_.stride(), width_, padded}, scratch_);
  }

  const DenseGram& gram_;
  Index width_;
  double length_;
  std::deque<double> times_;     ///< Of the periods in the window.
  std::vector<double> periods_;  ///< Their scores, from `oldest_` on.
  Index oldest_ = 0, pending_ = 0;
  bool is_latest_summed_ = true;
  std::vector<double> high_, low_;
  Matrix outputs_;
  Buffer<double> scratch_, sums_;
};

// More memory is worth it where each pass reads a file again.
constexpr Index external_tables = 16;

/// Writes the scores of the positions from `first` on, a row for each, as far as there is room.
void gather_scores(const MeatPass& pass, const RowModel& model, const Timeline& line, Index first,
                   std::span<double> table) {
  const Moments& moments = *model.factorization.moments;
  const Index width = moments.layout->width, count = std::ssize(table) / width;
  write_fitted_rows(
      pass.team, model.factorization, pass.source, packed_as_fitted(model.factorization), [&] {
        return [&, rows = Evaluator(pass.team.kernels(), model),
                expander = Expander(*moments.layout, row_block_rows)](const Block& block) mutable {
          const auto is_wanted = [&](Index position) {
            return std::uint64_t(position - first) < std::uint64_t(count);
          };
          const Index* positions = &line.positions[block.first_row];
          if (std::none_of(positions, positions + block.rows, is_wanted)) return;
          rows.evaluate(block);
          const Columns columns = expander.expand(block);
          const double *counted = block.weights_or_keep(), *own = block.precision_weights_or_keep();
          for (Index i = 0; i < block.rows; ++i) {
            if (!is_wanted(positions[i])) continue;
            const double weight =
                line.copies.empty() ? counted[i] : own[i] * moments.scaling.weight_scale;
            const double multiplier = weight * rows.packed_residual(i);
            double* scores = &table[(positions[i] - first) * width];
            for (Index j = 0; j < width; ++j)
              scores[j] = columns.data[j * columns.stride + i] * multiplier;
          }
        };
      });
}

}  // namespace

SymmetricMatrix sum_over_windows(const MeatPass& pass, const Timeline& line, double length) {
  const RowModel model(pass.team, pass.fit, {.dominant = &pass.dominant});
  const Index width = model.factorization.moments->layout->width, count = std::ssize(line.times);
  if (!line.copies.empty()) require_few_copies(pass.fit);
  const DenseGram gram(pass.team.kernels(), width, pass.exact);
  SlidingWindow window(gram, width, length);
  const Index room =
      std::max(least_table_length * (pass.source.is_external() ? external_tables : 1),
               table_length_per_row * count);
  const Index per_pass = ceil_div(count, ceil_div(count * width, room));
  Unfilled<double> table(per_pass * width);
  auto unit_end = line.unit_ends.begin();
  for (Index first = 0; first < count; first += per_pass) {
    gather_scores(pass, model, line, first, table);
    for (Index at = first; at < std::min(first + per_pass, count); ++at) {
      if (at % row_block_rows == 0) pass.team.checkpoint();
      for (; *unit_end == at; ++unit_end) window.end_unit();
      for (double copy = 0; copy < (line.copies.empty() ? 1 : line.copies[at]); ++copy) {
        window.add(line.times[at] + copy, &table[(at - first) * width]);
      }
    }
  }
  window.end_unit();
  SymmetricMatrix cross(width);
  gram.unpack(pass.team, window.finish(), cross);
  return cross;
}

}  // namespace gramian::detail
