#include "gramian/fingerprint.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "gramian/rows.hpp"
#include "numeric/hash.hpp"

namespace gramian {
namespace {

// Odd, so that no row's part is ever lost, and 5 modulo 8, which gives it the longest period.
constexpr std::uint64_t base = 0x9e3779b97f4a7c15;

// Other types are converted through a buffer that the second-level cache holds.
constexpr std::int64_t converted_rows = 1 << 14;

constexpr std::uint64_t power_of_base(std::int64_t exponent) {
  std::uint64_t power = 1;
  for (std::uint64_t square = base; exponent > 0; exponent /= 2, square *= square) {
    if (exponent % 2) power *= square;
  }
  return power;
}

std::uint64_t word_at(const void* values, std::int64_t row) {
  double value;
  std::memcpy(&value, static_cast<const char*>(values) + row * sizeof value, sizeof value);
  const std::uint64_t bits = value == value ? std::bit_cast<std::uint64_t>(value) : ~0ull;
  // Products carry only upwards, so two changes of sign would otherwise cancel.
  return bits ^ bits >> 32;
}

Fingerprint of_doubles(const void* values, std::int64_t rows) {
  // Horner's rule, in enough chains to hide the latency of a product.
  constexpr int chains = 4;
  constexpr std::uint64_t step = power_of_base(chains);
  std::uint64_t sums[chains] = {}, hash = 0;
  std::int64_t row = 0;
  for (; row + chains <= rows; row += chains) {
    for (int k = 0; k < chains; ++k) sums[k] = sums[k] * step + word_at(values, row + k);
  }
  for (const std::uint64_t sum : sums) hash = hash * base + sum;
  for (; row < rows; ++row) hash = hash * base + word_at(values, row);
  return {hash, rows};
}

/// Some rows of a column as float64: in place, or else in the buffer.
const void* doubles_of(const Column& column, std::int64_t rows, std::vector<double>& buffer,
                       const Execution& execution) {
  const Values& values = column.values;
  if (values.data && values.type == Type::float64 && values.stride == 8 && !column.mask.data) {
    return values.data;
  }
  buffer.resize(rows);
  copy_column(Table(rows, {column}), 0, buffer, execution);
  return buffer.data();
}

}  // namespace

Fingerprint Fingerprint::followed_by(const Fingerprint& later) const {
  return {hash * power_of_base(later.rows) + later.hash, rows + later.rows};
}

Fingerprint Fingerprint::of(std::span<const Chunk> column, const Execution& execution) {
  Fingerprint whole;
  std::vector<double> buffer;
  for (const auto& [piece, rows] : column) {
    for (std::int64_t row = 0; row < rows; row += converted_rows) {
      const std::int64_t count = std::min(converted_rows, rows - row);
      whole = whole.followed_by(
          of_doubles(doubles_of(piece.skip(row), count, buffer, execution), count));
    }
  }
  return whole;
}

TableFingerprint TableFingerprint::followed_by(const TableFingerprint& later) const {
  if (columns.size() != later.columns.size()) throw std::invalid_argument("the columns differ");
  TableFingerprint both{in_order.followed_by(later.in_order), in_any_order + later.in_any_order,
                        columns};
  for (std::size_t j = 0; j < columns.size(); ++j) both.columns[j] += later.columns[j];
  return both;
}

TableFingerprint TableFingerprint::of(const std::vector<std::vector<Chunk>>& columns,
                                      const Execution& execution) {
  TableFingerprint whole{{}, 0, std::vector<std::uint64_t>(columns.size())};
  std::vector<double> buffer;
  std::vector<std::uint64_t> hashes;
  Table(columns).read([&](std::span<const Batch> batches) {
    for (const Batch& batch : batches) {
      for (std::int64_t row = 0; row < batch.rows; row += converted_rows) {
        const std::int64_t count = std::min(converted_rows, batch.rows - row);
        hashes.assign(count, 0);
        for (std::size_t j = 0; j < columns.size(); ++j) {
          const void* values = doubles_of(batch.columns[j].skip(row), count, buffer, execution);
          std::uint64_t sum = 0;
          for (std::int64_t i = 0; i < count; ++i) {
            const std::uint64_t word = word_at(values, i);
            sum += word;
            hashes[i] = hashes[i] * base + word;
          }
          whole.columns[j] += sum;
        }
        for (const std::uint64_t hash : hashes) {
          const std::uint64_t bits = detail::mixed(hash);
          whole.in_any_order += bits;
          whole.in_order.hash = whole.in_order.hash * base + bits;
        }
        whole.in_order.rows += count;
      }
    }
  });
  return whole;
}

}  // namespace gramian
