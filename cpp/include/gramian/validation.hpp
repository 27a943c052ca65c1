// Cross-validation for about the price of two more passes.
//
// One pass reduces each fold to its own summary. Each training set is the merge of the other folds
// (never the total less one, which loses digits when that one holds an outlier), and is solved to
// the accuracy of Method::automatic. A second pass predicts each row from the fit that did not see
// it. Memory is O(k p^2) a thread. Every call throws StaleDataError if the rows have changed.
//
// Fixed effects differ from one training set to the next, so with them each fold takes a whole fit.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gramian/rows.hpp"

namespace gramian {

/// Deals out.size() rows into k folds whose sizes differ by at most 1, by a permutation of the row
/// number that `seed` keys. The result is the same on every machine.
void shuffled_folds(std::span<std::int32_t> out, int k, std::uint64_t seed,
                    const Execution& execution = {});

/// The score of each of k folds, weighted as the fit is.
///
/// `folds` has a number below k for each row of the source; a negative one is never held out. If it
/// is empty, they are the source's first key: see parts.hpp.
/// `predictions`, unless empty, gets each row's out-of-fold prediction: NaN if the row was not held
/// out, or has a level or a direction that its training rows lack.
///
/// Throws DataError if a fold leaves no rows to train on, or k summaries would not fit in memory.
std::vector<Score> cross_validate(const Fit& fit, const Source& fitted_rows,
                                  std::span<const std::int32_t> folds, int k,
                                  std::span<double> predictions = {},
                                  const Execution& execution = {});

/// The pooled score of leaving out each row in turn, from the leverages, in one O(n p^2) pass.
/// The few rows for which that shortcut would lose digits are refitted. Under frequencies, one copy
/// of the row is left out.
Score leave_one_out(const Fit& fit, const Source& fitted_rows, std::span<double> predictions = {},
                    const Execution& execution = {});

}  // namespace gramian
