// The interface to the kernels that make one small fit in each lane. Plain data only.
//
// Their memory is a list of slots, each one vector: slot s of lane i is at s * lanes + i.
#pragma once

#include <stdint.h>

namespace gramian::detail {

/// A row's record is its variables (the predictors but the intercept, then the response, which is
/// NaN in a row that is left out), and whatever else has a place here; 0 is no place.
struct RecordShape {
  int64_t variables;
  int64_t weight = 0, log_weight = 0, frequency = 0;
};

/// A lane summary holds weighted means, and cross-products about them. All zeros is no rows.
///
/// Values are divided by a unit, a power of 2^128 near the largest of them, so squares stay finite.
/// After these slots come the variables' units, then their means and the upper triangle of their
/// cross-products, each as a high and a low slot.
enum SummarySlot {
  rows_slot,
  observations_slot,
  log_weights_slot,
  weight_unit_slot,
  weight_slot,  ///< High and low.
  units_slot = weight_slot + 2,
};

static constexpr int64_t summary_slots(int64_t variables) {
  return units_slot + variables * (variables + 4);
}

/// Enough for any of the kernels.
static constexpr int64_t lane_scratch_slots(int64_t variables) {
  return 2 * summary_slots(variables + 2);
}

struct LaneRules {
  int64_t variables;
  bool intercept;

  /// For each model column and the response, the share of its norm that storage may have moved.
  const double* roundings;

  /// For each model column, the two parts of RankRule::most_rounding.
  const double* most_roundings;

  /// For each model column, whether the fit of all the rows has a coefficient for it.
  const char* in_pooled_fit;

  double sum_error, nearly_aliased_share, negligible_share, doubtful_share;

  /// RankRule::revised, or null if that would change nothing. For each column up to `column`, one
  /// lane's Contribution::size and Contribution::typical follow each other, `stride` doubles apart.
  double (*revised)(const void* rule, double stored, double left, int64_t column,
                    const double* relation, int64_t stride);
  const void* rule;
};

/// After these slots come p coefficients, p standard errors and p constraints, as in PanelFits; and
/// p flags, which are 1 for a coefficient that an alias leaves undetermined.
enum ResultSlot {
  rss_slot,
  explained_slot,
  total_slot,
  correction_slot,
  rank_slot,
  root_exponent_slot,
  rmse_slot,
  perfect_slot,
  nearly_aliased_slot,
  estimates_slot,
};

}  // namespace gramian::detail
