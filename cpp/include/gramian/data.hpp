// Views of the caller's memory. Nothing here owns, copies or writes the values.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "gramian/type.hpp"

namespace gramian {

template <class T>
  requires std::is_integral_v<T> || std::is_same_v<T, float> || std::is_same_v<T, double>
constexpr Type type_of() {
  if (std::is_same_v<T, bool>) return Type::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? Type::float64 : Type::float32;
  const Type narrowest = std::is_signed_v<T> ? Type::int8 : Type::uint8;
  return static_cast<Type>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
}

/// Bytes in one value; 0 for Type::bit.
std::int64_t size_of(Type type);

/// One value per row, evenly spaced in memory. No alignment is needed.
struct Values {
  const void* data = nullptr;
  Type type = Type::float64;
  std::int64_t stride = 0;     ///< Bytes from a row to the next; may be zero or negative.
  std::int64_t first_bit = 0;  ///< For Type::bit, which has no stride: the place of row 0.

  /// The same values without their first `rows`.
  Values skip(std::int64_t rows) const;
};

/// A column. A row is missing where its value is NaN or the mask says so.
struct Column {
  Values values;
  Values mask = {};                ///< Optional.
  bool mask_marks_missing = true;  ///< NumPy's convention; false is Arrow's.

  Column skip(std::int64_t rows) const {
    return {values.skip(rows), mask.skip(rows), mask_marks_missing};
  }

  /// `step` counts elements: it is the number of columns for a column of a row-major matrix.
  template <class T>
  static Column of(const T* first, std::int64_t step = 1) {
    constexpr std::int64_t size = sizeof(T);
    if (step > INT64_MAX / size || step < INT64_MIN / size) {
      throw std::invalid_argument("a column's step overflows when counted in bytes");
    }
    return {{first, type_of<T>(), step * size}};
  }
};

/// `count` columns like `first`, each `column_stride` bytes after the one before. Throws
/// std::invalid_argument for sizes that no memory has.
std::vector<Column> matrix_columns(const Values& first, std::int64_t count,
                                   std::int64_t column_stride);

/// The columns of a strided matrix. Both steps count elements.
template <class T>
std::vector<Column> matrix_columns(const T* first, std::int64_t count, std::int64_t row_step,
                                   std::int64_t column_step) {
  return matrix_columns(Column::of(first, row_step).values, count,
                        Column::of(first, column_step).values.stride);
}

/// Consecutive rows, with one column for each of the design's inputs.
struct Batch {
  std::int64_t first_row = 0;  ///< Counted from the start of the source.
  std::int64_t rows = 0;
  std::vector<Column> columns;

  /// For each of the source's keys, a code for each row: see parts.hpp.
  std::vector<const std::int32_t*> keys = {};
};

class Shards;

/// Where every pass gets its rows.
class Source {
 public:
  /// Takes consecutive batches, which need stay valid only during the call. Threads share out the
  /// rows of one call, so hand over together all that is in memory together.
  using Visitor = std::function<void(std::span<const Batch>)>;

  virtual ~Source() = default;

  /// Visits every row once, in order. A hard fit takes a few readings, and each row pass another.
  virtual void read(const Visitor& visit) const = 0;

  /// For work whose result does not depend on the order, which a database may not repeat.
  virtual void read_in_any_order(const Visitor& visit) const { read(visit); }

  /// For each of Batch::keys, the number that its codes are below.
  virtual std::vector<std::int64_t> key_counts() const { return {}; }

  /// Whether the rows lie outside memory. Work then spends arithmetic to save readings, and leaves
  /// it to the source to throw if its rows have changed.
  virtual bool is_external() const { return false; }

  /// For an external source whose rows lie on other machines: see shards.hpp.
  virtual const Shards* shards() const { return nullptr; }
};

/// A piece of a column that is stored in several.
struct Chunk {
  Column column;
  std::int64_t rows = 0;
};

/// A source that is all in memory.
class Table final : public Source {
 public:
  Table(std::int64_t rows, std::vector<Column> columns);

  /// Each column may be cut in its own places. Throws DataError if their lengths differ.
  explicit Table(const std::vector<std::vector<Chunk>>& columns, std::int64_t first_row = 0);

  void read(const Visitor& visit) const override { visit(batches_); }

 private:
  std::vector<Batch> batches_;
};

}  // namespace gramian
