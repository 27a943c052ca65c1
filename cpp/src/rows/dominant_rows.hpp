// Rows that a fit all but passes through, or that hold nearly all of its residual sum of squares.
//
// What leaving such a row out would do is a small difference of large numbers: 1 - h, the row's
// residual e, and RSS - e^2 / (1 - h). Each is also a sum over the rows in which nothing cancels.
// With r the residuals of the row's own indicator on the model, they are r'r, r'e, and the squares
// of e - r e / (1 - h). Errors in the coefficients enter those only squared.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "rows/row_maps.hpp"

namespace gramian::detail {

// A subtraction that leaves less than this share has lost three of its 13 or so digits.
constexpr double least_remainder = 1e-3;

/// In packed units, and of one copy of the row.
struct DominantRow {
  Index row;
  double weight;
  std::int32_t level;          ///< Of the absorbed factor, if there is one.
  std::vector<double> values;  ///< Of the kept columns.

  double remainder;  ///< 1 - h. It is 0 if the other rows do not determine this one's fitted value.
  double residual;
  double rss_without = not_a_number;  ///< Only if that is under half of the RSS.
};

/// The first pass with leverage notes the rows, of which there are O(p). Later ones are given their
/// refined values.
class DominantRows {
 public:
  /// From any thread.
  void note(DominantRow row);

  bool are_refined() const { return are_refined_; }

  /// Takes a pass if any row was noted, or two if one holds the RSS. Says whether any value has
  /// changed.
  bool refine(Team& team, const Fit& fit, const Source& fitted_rows);

  /// In order, once refined.
  std::span<const DominantRow> all() const { return rows_; }
  std::span<const DominantRow> in(const Block& block) const;

 private:
  std::mutex mutex_;
  std::vector<DominantRow> rows_;
  bool are_refined_ = false;
};

/// Runs a pass that needs leverage, and runs it again if it met rows that were not accurate.
template <class Pass>
void with_dominant_rows(Team& team, const Fit& fit, const Source& fitted_rows,
                        DominantRows& dominant, Pass pass) {
  pass();
  if (!dominant.are_refined() && dominant.refine(team, fit, fitted_rows)) pass();
}

}  // namespace gramian::detail
