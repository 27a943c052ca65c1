#include "pack/reader.hpp"

#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "pack/limits.hpp"

namespace gramian::detail {
namespace {

// More columns take so long to multiply that memory keeps up with less help.
constexpr Index most_narrow_columns = 56;

Load load_of(const Values& values, const Target* target, Index rows) {
  return {static_cast<const char*>(values.data),
          values.stride,
          values.first_bit,
          values.type,
          1,
          target,
          rows};
}

/// As integers, since the two may point into different arrays.
Index bytes_between(const void* from, const void* to) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) -
                            reinterpret_cast<std::uintptr_t>(from));
}

bool continues(const Load& load, const Values& values, const Target* target) {
  return values.type == load.type && values.type != Type::bit && values.stride == load.stride &&
         target == load.targets + load.count &&
         bytes_between(load.data, values.data) == load.count * size_of(load.type);
}

}  // namespace

Reader::Reader(const Kernels& kernels, SmallVector<int> inputs, SmallVector<Target> targets,
               Index capacity)
    : kernels_(kernels),
      inputs_(std::move(inputs)),
      targets_(std::move(targets)),
      row_keys_(capacity) {}

void Reader::open(const Batch& batch) {
  batch_ = &batch;
  loads_.clear();
  masked_.clear();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Column& column = batch.columns[inputs_[i]];
    if (!column.values.data) throw std::invalid_argument("a column that is needed has no data");
    require_addressable(column, batch.rows);
    if (column.mask.data) {
      masked_.push_back(i);
    } else if (!loads_.empty() && continues(loads_.back(), column.values, &targets_[i])) {
      ++loads_.back().count;
    } else {
      loads_.push_back(load_of(column.values, &targets_[i], batch.rows));
    }
  }
  group_loads();
  plan_fetches();
  has_streams_ = false;
}

void Reader::group_loads() {
  constexpr Index most_abreast = 10;
  const auto is_gapless = [](const Load& load) {
    return load.count == 1 && load.stride == size_of(load.type) && load.type != Type::bit &&
           load.type != Type::float16;
  };
  for (Load *first = loads_.begin(), *end = first; first != loads_.end(); first = end) {
    const auto differs = [&](const Load& load) {
      return load.type != first->type || !is_gapless(load);
    };
    end = std::max(std::find_if(first, loads_.end(), differs), first + 1);
    for (Index groups = ceil_div(end - first, most_abreast); groups > 0; --groups) {
      first->abreast = (end - first) / groups;
      first += first->abreast;
    }
  }
}

// With few columns the arithmetic is too brief to hide memory's latency, so the loads fetch as many
// rows ahead as the L1 cache has room for. With many, the block is already in an outer cache.
void Reader::plan_fetches() {
  constexpr Index cells_ahead = 2048, fewest_rows = 64, most_rows = 256, two_lines = 128;
  const Index columns = std::ssize(inputs_);
  const Index rows = std::clamp(cells_ahead / std::max<Index>(columns, 1), fewest_rows, most_rows);
  for (Load& load : loads_) {
    const bool goes_across = columns > most_narrow_columns && load.count > 1;
    load.fetch_ahead = goes_across ? two_lines : rows * load.stride;
  }
}

void Reader::find_streams() {
  constexpr Index half_line = 32;
  has_streams_ = true;
  streams_.clear();
  for (std::size_t i = 0; i < inputs_.size();) {
    // Columns within one stride of each other share their rows' cache lines.
    const Values& first = batch_->columns[inputs_[i]].values;
    Index touched = half_line, last_at = 0;
    do {
      const Values& next = batch_->columns[inputs_[i]].values;
      const Index at = bytes_between(first.data, next.data);
      if (next.stride != first.stride || (at != 0 && std::abs(at) >= std::abs(first.stride))) break;
      touched += std::min(std::abs(at - last_at), 2 * half_line);
      last_at = at;
    } while (++i < inputs_.size());
    if (first.type != Type::bit && 2 * touched >= std::abs(first.stride)) {
      streams_.push_back({static_cast<const char*>(first.data), first.stride});
    }
  }
}

Lookahead Reader::look_ahead(Index begin, Index rows, Index streak_rows) {
  streaks_.clear();
  // With two columns, the loads' own fetches already keep memory busy.
  if (rows == 0 || inputs_.size() <= 2) return {};
  // The loads of a few columns have already asked for the next block.
  if (std::ssize(inputs_) <= most_narrow_columns)
    begin = std::min(begin + rows, batch_->rows - rows);
  if (!has_streams_) find_streams();
  for (const auto [data, stride] : streams_) {
    const char* lowest = data + (stride < 0 ? begin + rows - 1 : begin) * stride;
    const Index bytes = (rows - 1) * std::abs(stride);
    for (Index at = 0; at < bytes; at += streak_rows * Index{sizeof(double)}) {
      streaks_.push_back(lowest + at);
    }
  }
  return {streaks_.data(), std::ssize(streaks_)};
}

double* Reader::read_plainly(const Values& values, Index begin, Index rows, Index slot) {
  if (scratch_.empty()) scratch_ = Matrix(2, std::ssize(row_keys_));
  const Target unchanged{scratch_[slot], 1, -0.0, 0};
  const Load load = load_of(values, &unchanged, batch_->rows);
  kernels_.load(&load, 1, begin, rows, row_keys_.data());
  return scratch_[slot];
}

Digest Reader::read(Index begin, Index rows) {
  const Index padded = round_up(rows, max_lanes);
  kernels_.make_row_keys(row_keys_.data(), batch_->first_row + begin, padded);
  Digest digest = kernels_.load(loads_.data(), std::ssize(loads_), begin, rows, row_keys_.data());

  // Whatever lies under a mask is replaced before the checksum sees it.
  for (const std::size_t i : masked_) {
    const Column& column = batch_->columns[inputs_[i]];
    double* values = read_plainly(column.values, begin, rows, 0);
    kernels_.blank(values, read_plainly(column.mask, begin, rows, 1), column.mask_marks_missing,
                   padded);
    const Load load = load_of(Column::of(values).values, &targets_[i], rows);
    const Digest more = kernels_.load(&load, 1, 0, rows, row_keys_.data());
    digest = {digest.checksum + more.checksum, digest.all_finite && more.all_finite};
  }
  return digest;
}

double Reader::value(int input, Index row) {
  return *read_plainly(batch_->columns[input].values, row, 1, 0);
}

}  // namespace gramian::detail
