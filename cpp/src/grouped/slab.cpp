#include "grouped/slab.hpp"

#include <numeric>
#include <stdexcept>

#include "rows/model_column.hpp"
#include "rows/row_pass.hpp"

namespace gramian::detail {
namespace {

// A slab has this many doubles for each of the table's rows, or 4 MB if that is more.
constexpr Index cells_per_row = 3, least_cells = Index{1} << 19;

// Room for the addresses that are fetched ahead.
constexpr Index slack_records = Slab::records_ahead + 1;

// Enough to pay for a Packer.
constexpr Index rows_per_task = 64 * row_block_rows;

}  // namespace

RecordShape record_shape(const Factorization& pooled) {
  RecordShape shape{pooled.predictors() - pooled.intercept() + 1};
  const Design& design = pooled.moments->layout->design;
  if (pooled.absorption()) {
    throw DataError("groups and windows absorb no fixed effects; fit them as ordinary factors");
  }
  if (design.responses.size() != 1) throw std::invalid_argument("a panel takes one response");
  Index place = shape.variables;
  if (design.weights) {
    shape.weight = place++;
    shape.log_weight = place++;
  }
  if (design.frequencies) shape.frequency = place++;
  return shape;
}

Index rows_in(const Source& source, Groups groups, const Fit& pooled) {
  return source.is_external() && !groups.codes.empty() ? std::ssize(groups.codes)
                                                       : pooled.rows().read;
}

void check_groups(Groups groups, Index rows) {
  if (groups.codes.empty() && groups.count == 1) return;
  if (std::ssize(groups.codes) != rows || code_count(groups.codes) > groups.count) {
    throw std::invalid_argument("groups need one code for each row, below their count");
  }
}

Ordering::Ordering(Groups groups, Index rows) : rows_(rows) {
  check_groups(groups, rows);
  if (groups.codes.empty() && groups.count == 1) {
    starts_ = {0, rows};
    return;
  }
  // Counted two places on, the cursors end up as the starts.
  starts_.resize(groups.count + 2);
  for (const std::int32_t code : groups.codes) {
    if (code >= 0) ++starts_[Index{code} + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  positions_.resize(rows);
  for (Index row = 0; row < rows; ++row) {
    const Index code = groups.codes[row];
    positions_[row] = code < 0 ? -1 : starts_[code + 1]++;
  }
  starts_.pop_back();
}

/// One thread's part in a load.
class Slab::Copier {
 public:
  Copier(const Slab& slab, const PackingRules& rules)
      : slab_(slab), packer_(slab.team_.kernels(), rules, row_block_rows) {}

  /// Packs a block only if the slab wants some of it, so sorted rows are packed once in all.
  void copy(const Batch& batch, Index begin, Index end) {
    for (; begin < end; begin += row_block_rows) {
      const Index rows = std::min(row_block_rows, end - begin), first = batch.first_row + begin;
      const Index count = take(slab_.earlier_, first, rows, take(slab_.rows_, first, rows, 0));
      if (count == 0) continue;
      const Block& block = packer_.pack(batch, begin, rows);
      for (Index k = 0; k < count; ++k) {
        const Index position = slab_.ordering_.position(first + taken_[k]);
        records_[k] = slab_.records_.get() + slab_.place(position);
        // A group's next record is wanted long after this one, which gives memory time.
        __builtin_prefetch(records_[k] + 2 * slab_.width_ - 1, 1, 2);
      }
      write(block, count);
    }
  }

 private:
  /// Lists the block's rows that are `wanted` after `count` others, and returns how many are
  /// listed.
  Index take(Positions wanted, Index first, Index rows, Index count) {
    if (wanted.size() == 0) return count;
    const Ordering& ordering = slab_.ordering_;
    if (ordering.keeps_order() && (first >= wanted.end || first + rows <= wanted.begin))
      return count;
    for (Index i = 0; i < rows; ++i) {
      taken_[count] = static_cast<int>(i);
      count += wanted.holds(ordering.position(first + i));
    }
    return count;
  }

  void write(const Block& block, Index count) {
    const auto put = [&](Index place, auto value) {
      for (Index k = 0; k < count; ++k) records_[k][place] = value(taken_[k]);
    };
    const Factorization& pooled = slab_.pooled_;
    const RecordShape& shape = slab_.shape_;
    const Index response = shape.variables - 1;
    for (Index j = 0; j < response; ++j) {
      with_model_column(pooled, block, j + pooled.intercept(), [&](auto value) { put(j, value); });
    }
    const double* y = block.column(pooled.moments->layout->first_response);
    put(response, [&](Index i) { return block.keep[i] != 0 ? y[i] : not_a_number; });
    if (shape.weight) {
      const double* weights = block.precision_weights;
      put(shape.weight, [&](Index i) { return weights[i]; });
      put(shape.log_weight, [&](Index i) { return block.keep[i] != 0 ? std::log(weights[i]) : 0; });
    }
    if (shape.frequency) put(shape.frequency, [&](Index i) { return block.frequencies[i]; });
    if (slab_.extras_.row_number) {
      put(slab_.first_extra_, [&](Index i) { return static_cast<double>(block.first_row + i); });
    }
  }

  const Slab& slab_;
  Packer packer_;
  int taken_[row_block_rows + 1];
  double* records_[row_block_rows];
};

Slab::Slab(Team& team, const Factorization& pooled, const Source& source, const Ordering& ordering,
           RecordExtras extras)
    : team_(team),
      pooled_(pooled),
      source_(source),
      ordering_(ordering),
      extras_(extras),
      shape_(record_shape(pooled)) {
  const Index place = std::max({shape_.variables - 1, shape_.log_weight, shape_.frequency}) + 1;
  first_extra_ = place;
  width_ = place + extras_.row_number;
  blank_.assign(width_, not_a_number);
  // The margin spares a last reading for the few rows that whole pieces leave over.
  const Index cells = std::max(cells_per_row * ordering.rows(), least_cells);
  capacity_ = (cells + cells / 32) / width_;
}

void Slab::load(Positions rows, Positions earlier) {
  rows_ = rows;
  earlier_ = {earlier.begin, std::max(earlier.begin, std::min(earlier.end, rows.begin))};
  const auto bytes_for = [&](Index count) { return count * width_ * sizeof(double); };
  const Index needed = rows_.size() + earlier_.size(), all = ordering_.rows();
  if (bytes_for(needed + slack_records) > records_.get_deleter().bytes) {
    records_.reset();
    const std::size_t bytes = bytes_for(std::min(needed + needed / 8, all) + slack_records);
    records_ = {static_cast<double*>(allocate_aligned(bytes)), Release{bytes}};
  }

  const Layout& layout = *pooled_.moments->layout;
  const Scaling unscaled(layout);
  Index read = 0;
  source_.read([&](std::span<const Batch> batches) {
    std::vector<std::pair<const Batch*, Index>> tasks;
    for (const Batch& batch : batches) {
      if (batch.first_row != read || (read += batch.rows) > all) throw StaleDataError();
      for (Index row = 0; row < batch.rows; row += rows_per_task) tasks.emplace_back(&batch, row);
    }
    team_.for_each(std::ssize(tasks), true, [&](Index task) {
      const auto [batch, begin] = tasks[task];
      Copier(*this, {layout, unscaled})
          .copy(*batch, begin, std::min(begin + rows_per_task, batch->rows));
    });
  });
  if (read != all) throw StaleDataError();
}

}  // namespace gramian::detail
