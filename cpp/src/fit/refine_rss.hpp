#pragma once

#include "pack/job.hpp"
#include "rows/scorer.hpp"

namespace gramian::detail {

/// The errors of some of a fit's responses.
struct ResidualsJob {
  static constexpr std::string_view name = "residuals";
  std::optional<Fit> fit;
  std::vector<int> responses;

  auto fields() { return std::tie(fit, responses); }
  std::vector<Errors> sum(Team& team, const Source& source) const;
  void merge(std::vector<Errors>& errors, const std::vector<Errors>& later) const {
    merge_each(errors, later);
  }
};

/// Where a residual sum of squares is too small beside the response for the cross-products to give
/// it ten digits, takes it from a pass over the residuals instead.
void refine_residual_squares(Team& team, const std::shared_ptr<Factorization>& factorization,
                             const Source& source);

}  // namespace gramian::detail
