// A check that a column is unchanged, for callers whose rows arrive in pieces and in any type.
#pragma once

#include <cstdint>
#include <span>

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

}  // namespace gramian
