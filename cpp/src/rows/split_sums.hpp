// The cross-products of each part of a fit's rows, in one pass.
#pragma once

#include <span>
#include <vector>

#include "pack/job.hpp"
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
  Index rows;                    ///< About how many the source has.
  Index k;                       ///< The count of its first key.
  bool tallies_weights = false;  ///< Or else `observations` and `log_weights` stay 0.
};

/// One for each part, and a last one for the rows whose code is negative.
std::vector<PartSums> sum_by_part(Team& team, const Factorization& fit, const Source& fitted_rows,
                                  Split split, const GramPlan& plan, const Scaling& scaling);

/// PartSums as no kernel set lays them out.
struct PartProducts {
  SymmetricMatrix cross;
  Index rows = 0;
  double observations = 0;
  DoubleDouble log_weights = {};

  void merge(const PartProducts& other);
  auto fields() { return std::tie(cross, rows, observations, log_weights); }
};

/// `sum_by_part`, as a job.
struct PartsJob {
  static constexpr std::string_view name = "parts";
  std::optional<Fit> fit;
  Split split;
  Scaling scaling;
  bool exact;

  auto fields() { return std::tie(fit, split, scaling, exact); }
  std::vector<PartProducts> sum(Team& team, const Source& source) const;
  void merge(std::vector<PartProducts>& parts, const std::vector<PartProducts>& later) const;

  /// The summary of some of the parts, with the fit's levels and the fit's verdict on the digits.
  std::shared_ptr<Moments> summary_of(PartProducts products) const;
};

}  // namespace gramian::detail
