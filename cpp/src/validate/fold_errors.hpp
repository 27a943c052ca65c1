// The errors of predicting each fold from the others. The folds are the source's first key.
#pragma once

#include "pack/job.hpp"
#include "rows/scorer.hpp"

namespace gramian::detail {

/// All the folds in one pass, for a fit without fixed effects.
struct FoldErrorsJob {
  static constexpr std::string_view name = "fold errors";
  std::optional<Fit> fit;
  std::vector<std::optional<Fit>> trained;

  auto fields() { return std::tie(fit, trained); }
  std::vector<Errors> sum(Team& team, const Source& source,
                          std::span<double> predictions = {}) const;
  void merge(std::vector<Errors>& errors, const std::vector<Errors>& later) const {
    merge_each(errors, later);
  }
};

/// One fold, whose training set has fixed effects of its own.
struct HeldOutJob {
  static constexpr std::string_view name = "held out";
  std::optional<Fit> trained;
  std::int32_t fold;
  std::vector<char> live;  ///< Absorption::live of the whole fit.

  auto fields() { return std::tie(trained, fold, live); }
  Errors sum(Team& team, const Source& source, std::span<double> predictions = {}) const;
  void merge(Errors& errors, const Errors& later) const { errors.merge(later); }
};

/// A job's errors. `predictions` are by row number, so if they are wanted the rows are read here.
template <class Job>
auto errors_of(Team& team, const Source& source, const Job& job, std::span<double> predictions) {
  return predictions.empty() ? run_job(team, source, job) : job.sum(team, source, predictions);
}

/// In the fit's own packed units. Throws DataError if k summaries would not fit in memory.
std::vector<Errors> errors_by_fold(Team& team, const Fit& fit, const Source& source, int k,
                                   std::span<double> predictions);

/// For each entry of a p x p matrix, the memory that a fold takes.
double bytes_per_fold_entry(int threads);

Score score_of(const Errors& errors, const Fit& fit);

}  // namespace gramian::detail
