#pragma once

#include <algorithm>
#include <stdexcept>

#include "gramian/errors.hpp"
#include "pack/reader.hpp"

namespace gramian::detail {

/// Some of a batch's columns as float64, a block at a time, with none of a design's screening.
class InputBlock {
 public:
  /// A column may be listed twice.
  InputBlock(const Kernels& kernels, std::vector<int> columns, Index capacity)
      : kernels_(kernels),
        columns_(distinct(std::move(columns))),
        values_(std::ssize(columns_), capacity),
        reader_(plan_reading(round_up(capacity, max_lanes))) {}
  InputBlock(InputBlock&&) = delete;

  /// The batch must outlive the reads.
  void open(const Batch& batch) {
    if (!columns_.empty() && (columns_[0] < 0 || columns_.back() >= std::ssize(batch.columns))) {
      throw std::invalid_argument("the source has no such column");
    }
    reader_.open(batch);
  }

  void read(Index begin, Index rows) {
    reader_.read(begin, rows);
    padded_ = round_up(rows, max_lanes);
    for (Index j = 0; j < std::ssize(columns_); ++j)
      std::fill(values_[j] + rows, values_[j] + padded_, 0);
  }

  /// NaN where it is missing.
  double* numbers(int column) {
    return values_[std::ranges::lower_bound(columns_, column) - columns_.begin()];
  }

  double* codes(int column, int levels) {
    if (kernels_.check_codes(numbers(column), levels, padded_).invalid) {
      throw DataError("a factor has a code that is none of its levels");
    }
    return numbers(column);
  }

  Columns all() { return {values_[0], values_.stride(), std::ssize(columns_), padded_}; }

 private:
  static std::vector<int> distinct(std::vector<int> columns) {
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    return columns;
  }

  Reader plan_reading(Index capacity) {
    SmallVector<int> sources;
    SmallVector<Target> targets;
    for (const int column : columns_) {
      sources.push_back(column);
      targets.push_back({numbers(column), 1, -0.0, 0});
    }
    return {kernels_, std::move(sources), std::move(targets), capacity};
  }

  const Kernels& kernels_;
  std::vector<int> columns_;
  Matrix values_;
  Reader reader_;
  Index padded_ = 0;
};

}  // namespace gramian::detail
