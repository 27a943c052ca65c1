// Sums by cluster, fold or group.
//
// A key gives each row a code from 0, or a negative one for a row that is in no part. Keys come in
// the source's batches, beside the columns. So these sums need no particular order of the rows, and
// those of different rows merge.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gramian/fit.hpp"

namespace gramian {

/// Another source's rows, with keys that are in memory. It refers to both.
class KeyedSource final : public Source {
 public:
  /// Each key has a code for every row, from `first_row` on. Without `counts`, a key's count is one
  /// more than its largest code.
  KeyedSource(const Source& rows, std::vector<std::span<const std::int32_t>> keys,
              std::vector<std::int64_t> counts = {}, std::int64_t first_row = 0);

  void read(const Visitor& visit) const override;
  std::vector<std::int64_t> key_counts() const override { return counts_; }
  bool is_external() const override { return rows_.is_external(); }

 private:
  const Source& rows_;
  std::vector<std::span<const std::int32_t>> keys_;
  std::vector<std::int64_t> counts_;
  std::int64_t first_row_;
};

/// For each code of the source's first key, the summary of its rows in double-double, from one
/// pass. Each has all the fit's levels, so one that a part lacks is aliased in that part's fit.
///
/// Throws std::invalid_argument with fixed effects, as each part would need its own.
std::vector<Summary> summarize_by(const Fit& fit, const Source& fitted_rows,
                                  const Execution& execution = {});

/// The sums of w e x within clusters, where e is the residual and x is less any fixed effects.
struct ClusterScores {
  std::int64_t width = 0;
  std::vector<std::int32_t> clusters;  ///< The codes that have fitted rows, ascending.
  std::vector<double> sums;            ///< A row of `width` for each.

  /// Adds those of other rows, under the same fit and the same codes.
  void merge(const ClusterScores& other);
};

/// By the source's first key, with a sum for each coefficient. Throws DataError if a fitted row has
/// a negative code.
ClusterScores cluster_scores(const Fit& fit, const Source& fitted_rows,
                             const Execution& execution = {});

}  // namespace gramian
