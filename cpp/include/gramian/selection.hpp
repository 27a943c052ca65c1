// Models made of some of a fit's terms, judged with no pass over the rows.
//
// With sqrt(W) X = Q R, every such model is a least-squares problem in the columns of R, on the
// rows that the fit used. It is solved by plane rotations, so collinear columns cost it no more
// digits than they cost a QR fit, and rank is decided by the rule of fit.hpp. The fit, called the
// scope here, may have more columns than rows. Its intercept is in every model, and each term keeps
// the columns that it has in the scope. `Summary::for_terms` gives the full fit of a chosen model.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "gramian/fit.hpp"

namespace gramian {

namespace detail {
struct Rotated;
}

/// How well a model fits.
struct Outcome {
  std::int64_t rank = 0;   ///< The intercept and any fixed effects count.
  double unexplained = 0;  ///< RSS over TSS, which is 1 - R^2. Exactly 0 for a perfect fit.
};

/// The state of a stepwise search. Terms are numbered as in the scope's design.
class Submodel {
 public:
  Submodel(const Fit& scope, std::span<const int> terms);
  Submodel(Submodel&&) noexcept;
  Submodel& operator=(Submodel&&) noexcept;
  ~Submodel();

  Outcome outcome() const;

  /// Adds a term that the model lacks, or drops one that it has, in O(p^2) for each of its columns.
  void toggle(int term);

  /// What toggling each of these terms, on its own, would give. O(p^3) for them all.
  std::vector<Outcome> neighbours(std::span<const int> terms,
                                  const Execution& execution = {}) const;

 private:
  std::vector<bool> has_term_;
  std::int64_t least_rank_;
  std::unique_ptr<detail::Rotated> columns_;
};

struct SubsetOptions {
  int max_size = 0;  ///< In terms.

  /// Empty, or for each term the earlier ones that a model must have if it has this one.
  std::vector<std::vector<int>> margins = {};

  /// Scales the work after which the search is given up. 1 is about 20 s; it may be infinite.
  double effort = 1;

  /// Called now and then on the calling thread, with the number of models tried so far.
  std::function<void(std::int64_t)> progress = {};
};

struct Subset {
  std::vector<int> terms;  ///< Ascending.
  Outcome outcome;
};

/// The model of least RSS for each size from 1 to max_size, by branch and bound on one thread.
///
/// The work depends on the data, and is exponential in the number of terms at worst. It is counted
/// and not timed. When it runs out, or sooner if the search looks hopeless, this throws a DataError
/// that names the largest size that is certain to finish.
std::vector<Subset> best_subsets(const Fit& scope, const SubsetOptions& options,
                                 const Execution& execution = {});

}  // namespace gramian
