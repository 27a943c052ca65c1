// A check that a column is unchanged, for callers whose rows arrive in pieces and in any type.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gramian/data.hpp"
#include "gramian/options.hpp"

namespace gramian {

/// A polynomial hash of a column's values, in order, as float64. All missing values are alike.
///
/// Unlike a summary's own checksum it needs no row numbers, so pieces can be hashed apart and
/// joined. It guards against accidents, and not against an adversary.
struct Fingerprint {
  std::uint64_t hash = 0;
  std::int64_t rows = 0;

  static Fingerprint of(std::span<const Chunk> column, const Execution& execution = {});

  /// That of these rows and then the later ones.
  Fingerprint followed_by(const Fingerprint& later) const;

  bool operator==(const Fingerprint&) const = default;
};

/// The same check of whole rows, which can also tell rows that have only changed places.
struct TableFingerprint {
  Fingerprint in_order;
  std::uint64_t in_any_order = 0;
  std::vector<std::uint64_t> columns;  ///< Of each one's values in any order, to say which changed.

  /// Throws DataError if the columns differ in length.
  static TableFingerprint of(const std::vector<std::vector<Chunk>>& columns,
                             const Execution& execution = {});

  TableFingerprint followed_by(const TableFingerprint& later) const;
};

}  // namespace gramian
