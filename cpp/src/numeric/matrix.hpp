#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <new>
#include <span>
#include <tuple>
#include <vector>

#include "kernels/kernels.hpp"
#include "numeric/double_double.hpp"
#include "numeric/small_vector.hpp"

namespace gramian::detail {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// One more than the largest code, and at least 1.
inline Index code_count(std::span<const std::int32_t> codes) {
  std::int32_t largest = 0;
  for (const std::int32_t code : codes) largest = std::max(largest, code);
  return Index{largest} + 1;
}

inline Index ceil_div(Index value, Index step) { return (value + step - 1) / step; }
inline Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

/// The length, in whole vectors, of the fewest equal parts that are no longer than `most`.
inline Index even_cut(Index rows, Index most) {
  return round_up(ceil_div(rows, ceil_div(rows, most)), max_lanes);
}

/// A stride of at least `length` doubles that is an odd number of cache lines, so that rows are
/// aligned and do not compete for the same cache sets.
inline Index padded_stride(Index length) { return (ceil_div(length, max_lanes) | 1) * max_lanes; }

void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes) noexcept;

template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class U>
  AlignedAllocator(const AlignedAllocator<U>&) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_aligned(memory, count * sizeof(T)); }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

template <class T>
struct UnfillingAllocator : AlignedAllocator<T> {
  void construct(T*) {}
  void construct(T* place, const T& value) { *place = value; }
};

/// Starts with no values, so that the threads that fill it are the first to touch its pages.
template <class T>
using Unfilled = std::vector<T, UnfillingAllocator<T>>;

/// Adds one array of (high, low) pairs to another.
inline void add_pairs(Buffer<double>& sums, const Buffer<double>& other) {
  for (std::size_t i = 0; i < sums.size(); i += 2)
    add_pair(sums[i], sums[i + 1], other[i], other[i + 1]);
}

/// Entry j of sums that lie in groups of `lanes` high parts and then `lanes` low parts.
inline DoubleDouble grouped_sum(const double* sums, Index j, Index lanes) {
  const double* high = sums + 2 * j - (j & (lanes - 1));
  return DoubleDouble(*high) + high[lanes];
}

/// Row-major and zeroed. Rows are padded, so kernels may treat them as whole vectors.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index columns) : Matrix(unfilled(rows, columns)) { clear(0, rows); }

  /// Every row must be cleared before use.
  static Matrix unfilled(Index rows, Index columns) {
    Matrix matrix;
    matrix.stride_ = padded_stride(columns);
    matrix.cells_ = Unfilled<double>(rows * matrix.stride_);
    return matrix;
  }

  void clear(Index top, Index bottom) {
    if (!empty()) std::fill((*this)[top], (*this)[bottom], 0.0);
  }

  Index stride() const { return stride_; }
  bool empty() const { return cells_.empty(); }
  double* operator[](Index row) { return cells_.data() + row * stride_; }
  const double* operator[](Index row) const { return cells_.data() + row * stride_; }

  /// For the kernels, which take their inputs and outputs alike.
  Planes planes(Index i, Index j) const {
    return {const_cast<double*>((*this)[i]) + j, nullptr, stride_};
  }

  auto fields() { return std::tie(stride_, cells_); }

 private:
  Index stride_ = 0;
  Unfilled<double> cells_;
};

/// A matrix of double-doubles in two planes; or of doubles, with no `low` plane.
struct WideMatrix {
  Matrix high, low;

  WideMatrix() = default;
  WideMatrix(Index rows, Index columns, bool wide = true)
      : high(rows, columns), low(wide ? rows : 0, columns) {}

  static WideMatrix unfilled(Index rows, Index columns, bool wide) {
    WideMatrix matrix;
    matrix.high = Matrix::unfilled(rows, columns);
    if (wide) matrix.low = Matrix::unfilled(rows, columns);
    return matrix;
  }

  void clear(Index top, Index bottom) {
    high.clear(top, bottom);
    low.clear(top, bottom);
  }

  bool wide() const { return !low.empty(); }

  DoubleDouble get(Index i, Index j) const { return {high[i][j], wide() ? low[i][j] : 0}; }

  void set(Index i, Index j, DoubleDouble value) {
    high[i][j] = value.high;
    if (wide()) low[i][j] = value.low;
  }

  Planes at(Index i, Index j) {
    return {high[i] + j, wide() ? low[i] + j : nullptr, high.stride()};
  }
};

/// Double-doubles, with only the upper triangle in use.
class SymmetricMatrix {
 public:
  SymmetricMatrix() = default;
  explicit SymmetricMatrix(Index size) : size_(size), cells_(size * (size + 1) / 2) {}

  DoubleDouble& operator()(Index i, Index j) { return cells_[place(i, j)]; }
  DoubleDouble operator()(Index i, Index j) const { return cells_[place(i, j)]; }

  /// Entry j, from i on, is (i, j).
  DoubleDouble* row(Index i) { return &cells_[place(i, i) - i]; }
  const DoubleDouble* row(Index i) const { return &cells_[place(i, i) - i]; }

  /// An empty matrix counts as zero.
  void add(const SymmetricMatrix& other) {
    if (size_ == 0) {
      *this = other;
      return;
    }
    for (std::size_t at = 0; at < other.cells_.size(); ++at) cells_[at] += other.cells_[at];
  }

  auto fields() { return std::tie(size_, cells_); }

 private:
  Index place(Index i, Index j) const {
    const Index row = std::min(i, j), column = std::max(i, j);
    return row * (2 * size_ - row - 1) / 2 + column;
  }

  Index size_ = 0;
  Buffer<DoubleDouble> cells_;
};

}  // namespace gramian::detail
