#include <algorithm>
#include <limits>

#include "gramian/data.hpp"
#include "gramian/errors.hpp"
#include "pack/limits.hpp"

namespace gramian {

std::int64_t size_of(Type type) {
  constexpr std::int64_t sizes[] = {8, 4, 1, 2, 4, 8, 1, 2, 4, 8, 0, 1, 2};
  return sizes[static_cast<int>(type)];
}

Values Values::skip(std::int64_t rows) const {
  if (!data) return *this;
  if (type == Type::bit) return {data, type, stride, first_bit + rows};
  return {static_cast<const char*>(data) + rows * stride, type, stride};
}

std::vector<Column> matrix_columns(const Values& first, std::int64_t count,
                                   std::int64_t column_stride) {
  if (count < 0 || count > std::numeric_limits<int>::max() || first.type == Type::bit) {
    throw std::invalid_argument("a matrix has from 0 to 2^31 - 1 columns, and is not of bits");
  }
  const Values top_row{first.data, first.type, column_stride};
  detail::require_addressable({top_row}, count);
  std::vector<Column> columns;
  // With room for the response, which callers nearly always add.
  columns.reserve(count + 1);
  for (std::int64_t j = 0; j < count; ++j) {
    columns.push_back({{top_row.skip(j).data, first.type, first.stride}});
  }
  return columns;
}

Table::Table(std::int64_t rows, std::vector<Column> columns) {
  batches_.push_back({0, rows, std::move(columns)});
}

Table::Table(const std::vector<std::vector<Chunk>>& columns, std::int64_t first_row) {
  struct Cursor {
    std::vector<Chunk>::const_iterator chunk, end;
    std::int64_t taken = 0;
  };
  std::vector<Cursor> cursors;
  for (const auto& chunks : columns) cursors.push_back({chunks.begin(), chunks.end()});

  // A batch ends wherever any column's chunk does.
  while (true) {
    Batch batch{first_row, std::numeric_limits<std::int64_t>::max(), {}};
    for (auto& [chunk, end, taken] : cursors) {
      for (; chunk != end && taken == chunk->rows; ++chunk) taken = 0;
      if (chunk == end) continue;
      detail::end_of_rows(0, chunk->rows);
      detail::require_addressable(chunk->column, chunk->rows);
      batch.columns.push_back(chunk->column.skip(taken));
      batch.rows = std::min(batch.rows, chunk->rows - taken);
    }
    if (batch.columns.empty()) return;
    if (batch.columns.size() != columns.size()) throw DataError("the columns differ in length");
    for (Cursor& cursor : cursors) cursor.taken += batch.rows;
    first_row = detail::end_of_rows(first_row, batch.rows);
    batches_.push_back(std::move(batch));
  }
}

}  // namespace gramian
