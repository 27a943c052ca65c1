// All that a fit needs to know of its rows, in O(p^2) space.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gramian/data.hpp"
#include "gramian/design.hpp"
#include "gramian/options.hpp"

namespace gramian {

namespace detail {
struct Moments;
}

/// What became of the rows.
struct RowCounts {
  std::int64_t read = 0;
  std::int64_t incomplete = 0;
  std::int64_t zero_weight = 0;
  std::vector<std::int64_t> missing_by_input;
  std::int64_t singletons = 0;  ///< Alone in a level of the fixed effects.

  std::int64_t used() const { return read - incomplete - zero_weight - singletons; }
};

/// The weighted cross-products, in double-double, of a column of ones, the numeric terms, the
/// responses and every level of every factor, with their shifts and an estimate of their error.
///
/// Summaries of one design merge, so rows can be reduced apart and solved together. Contrasts and
/// rank are decided only by `solve`. A summary is immutable, and cheap to copy.
class Summary {
 public:
  explicit Summary(std::shared_ptr<const detail::Moments> moments);

  const RowCounts& rows() const;

  /// The summary of both sets of rows, in O(p^2). Throws std::invalid_argument if the designs
  /// differ.
  Summary merged_with(const Summary& other) const;

  /// The summary of the same rows and inputs for some of the design's terms, in any order and with
  /// any coding, in O(p^2). Throws std::invalid_argument for a term that the design lacks.
  Summary for_terms(std::vector<Term> terms) const;

  /// The same, and with an intercept whether or not the design has one. Not with fixed effects.
  Summary with_intercept(std::vector<Term> terms) const;

  /// The summary of the same rows under a design that differs in its factors' levels and codings,
  /// in O(p^2). So rows can be reduced before all the levels are known. codes[input][old] is a
  /// level's new code, and may be negative for one without rows. If no row was used, any design
  /// with as many inputs will do. Throws std::invalid_argument otherwise.
  ///
  /// The checksum saw the old codes, and is dropped: the source of a row pass must check for
  /// itself that nothing has changed, as an external one does.
  Summary restated(Design design, const std::vector<std::vector<int>>& codes) const;

  const std::shared_ptr<const detail::Moments>& moments() const { return moments_; }

 private:
  std::shared_ptr<const detail::Moments> moments_;
};

/// Throws DataError if a model of this many columns would not fit in memory, as a fit would.
void check_width(std::int64_t columns);

/// Writes 1 for each row that is complete and has weight, and 0 for the others.
void mark_usable_rows(const Source& source, const Design& design, std::span<std::uint8_t> out,
                      const Execution& execution = {});

/// Reads the source once. With no second reading to fall back on, Method::automatic is
/// Method::precise here.
///
/// Throws DataError for an infinite value, a bad weight or factor code, a missing value under
/// Missing::raise, or a design whose p x p work would not fit in memory or that has fixed effects.
Summary summarize(const Source& source, const Design& design, const Options& options = {});

}  // namespace gramian
