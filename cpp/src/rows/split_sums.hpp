// The cross-products of each part of a fit's rows, in one pass.
#pragma once

#include <span>
#include <vector>

#include "reduce/gram.hpp"
#include "solve/factorization.hpp"

namespace gramian::detail {

struct PartSums {
  GramSums sums;
  Index rows = 0;
  double observations = 0;
  DoubleDouble log_weights = {};

  void merge(const GramPlan& plan, PartSums other);
};

struct Split {
  std::span<const std::int32_t> codes;  ///< For each row.
  Index k;
  bool tallies_weights = false;  ///< Or else `observations` and `log_weights` stay 0.
};

/// One for each part, and a last one for the rows whose code is negative.
std::vector<PartSums> sum_by_part(Team& team, const Factorization& fit, const Source& fitted_rows,
                                  Split split, const GramPlan& plan, const Scaling& scaling);

}  // namespace gramian::detail
