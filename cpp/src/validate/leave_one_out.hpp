#pragma once

#include "validate/fold_errors.hpp"

namespace gramian::detail {

/// Each row's residual when it is left out is its own over 1 - h. Dominant rows that have been
/// refined count as unpredictable.
struct LeaveOneOutJob {
  static constexpr std::string_view name = "leave one out";
  std::optional<Fit> fit;
  DominantRows dominant;

  struct Sums {
    Errors errors;
    std::vector<DominantRow> noted;

    auto fields() { return std::tie(errors, noted); }
  };

  auto fields() { return std::tie(fit, dominant); }
  Sums sum(Team& team, const Source& source, std::span<double> predictions = {}) const;
  void merge(Sums& total, Sums later) const;
};

}  // namespace gramian::detail
