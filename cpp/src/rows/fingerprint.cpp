#include "gramian/fingerprint.hpp"

#include <algorithm>
#include <cstring>

#include "gramian/rows.hpp"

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

}  // namespace

Fingerprint Fingerprint::followed_by(const Fingerprint& later) const {
  return {hash * power_of_base(later.rows) + later.hash, rows + later.rows};
}

Fingerprint Fingerprint::of(std::span<const Chunk> column, const Execution& execution) {
  Fingerprint whole;
  std::vector<double> buffer;
  for (const auto& [piece, rows] : column) {
    const Values& values = piece.values;
    if (values.data && values.type == Type::float64 && values.stride == 8 && !piece.mask.data) {
      whole = whole.followed_by(of_doubles(values.data, rows));
      continue;
    }
    for (std::int64_t row = 0; row < rows; row += converted_rows) {
      buffer.resize(std::min(converted_rows, rows - row));
      copy_column(Table(std::ssize(buffer), {piece.skip(row)}), 0, buffer, execution);
      whole = whole.followed_by(of_doubles(buffer.data(), std::ssize(buffer)));
    }
  }
  return whole;
}

}  // namespace gramian
